//! Removes the generic address space.
//!
//! Data flow finds the spaces that each generic pointer can be in. With one, it becomes a plain
//! pointer. With several it becomes an integer with the space in its top bits, and each access
//! branches on those. That is also how a generic pointer looks in memory and as a number; the tag
//! of a global pointer is zero.

use super::Error;
use crate::ir::{
    Builder, Function, Inst, InstId, Module, Op, Opcode, Rewrite, Space, Ty, Value, rewrite,
};

const TAG_SHIFT: u64 = 62;
/// In the order of their tags.
const SPACES: [Space; 3] = [Space::Global, Space::Local, Space::Private];

/// A set of [`SPACES`], as bits.
type Spaces = u8;

fn only(space: Space) -> Spaces {
    // Only aggregate constants bring the constant space here, and they are only read.
    1 << (space as u8 % 3)
}

/// Whether `function` has any generic pointer, in a value or in a variable.
pub fn is_used(function: &Function) -> bool {
    let in_values = function
        .iter()
        .flat_map(|(_, inst)| inst.args.iter().map(|&arg| function.type_of(arg)).chain([inst.ty]));
    let in_variables = function.vars.iter().flat_map(|shape| &shape.leaves).map(|leaf| leaf.ty);
    in_values.chain(in_variables).any(|ty| ty == Ty::GENERIC)
}

pub fn resolve(module: &Module, function: &Function) -> Result<Function, Error> {
    let mut resolver = Resolver { source: function, spaces: vec![0; function.insts.len()] };
    resolver.infer();
    rewrite(module, function, &mut resolver)
}

struct Resolver<'a> {
    source: &'a Function,
    spaces: Vec<Spaces>,
}

impl Resolver<'_> {
    fn spaces_of(&self, value: Value) -> Spaces {
        match (value, self.source.type_of(value)) {
            (Value::Inst(id), Ty::GENERIC) => self.spaces[id],
            (Value::Const(..) | Value::Undef(_), _) => 0,
            (_, ty) => ty.space().map_or(0, only),
        }
    }

    /// A pointer from memory or from a number is global, or in a space that was put there.
    fn infer(&mut self) {
        let is_generic = |value: &&Value| self.source.type_of(**value) == Ty::GENERIC;
        let escaping = self.source.iter().filter_map(|(_, inst)| match inst.op {
            Op::Store(_) => inst.args.get(1).filter(is_generic),
            Op::PtrToInt => inst.args.first().filter(is_generic),
            _ => None,
        });
        let escaping: Vec<_> = escaping.copied().collect();
        let pointers: Vec<_> =
            self.source.iter().filter(|(_, inst)| inst.ty == Ty::GENERIC).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let unknown = escaping
                .iter()
                .fold(only(Space::Global), |all, &pointer| all | self.spaces_of(pointer));
            for &(id, inst) in &pointers {
                let spaces = match inst.op {
                    Op::Cast | Op::PtrAdd | Op::Phi(_) | Op::Pure(_) => {
                        inst.args.iter().fold(0, |all, &arg| all | self.spaces_of(arg))
                    }
                    _ => unknown,
                };
                changed |= std::mem::replace(&mut self.spaces[id], spaces) != spaces;
            }
        }
    }

    fn new_type(&self, id: InstId, ty: Ty) -> Ty {
        match self.spaces[id] {
            _ if self.source.insts[id].ty != Ty::GENERIC => ty,
            0 => Ty::GLOBAL,
            spaces if spaces.is_power_of_two() => Ty::Ptr(SPACES[spaces.ilog2() as usize]),
            _ => Ty::U64,
        }
    }

    /// Builds `inst` once for each space that its tagged pointers, from operand `from` on, can be in.
    fn access(
        &self,
        builder: &mut Builder,
        old: &Inst,
        inst: &mut Inst,
        from: usize,
    ) -> Result<Value, Error> {
        let is_tagged = |&index: &usize| {
            self.source.type_of(old.args[index]) == Ty::GENERIC
                && builder.ty(inst.args[index]) == Ty::U64
        };
        let addresses = if let Op::Store(_) = inst.op { 1 } else { inst.args.len() };
        let Some(index) = (from..addresses).find(is_tagged) else {
            return Ok(builder.emit(inst.op.clone(), inst.ty, inst.args.clone()));
        };
        let (pointer, mut spaces) = (inst.args[index], self.spaces_of(old.args[index]));
        if let Op::Atomic(_) = inst.op {
            spaces &= !only(Space::Private);
        }
        let cases: Vec<_> = (0..3).rev().filter(|tag| spaces >> tag & 1 != 0).collect();
        let tag = builder.binary(Opcode::ShiftRightLogical, pointer, Value::u64(TAG_SHIFT));
        builder.choose(tag, &cases, inst.ty, |builder, tag| {
            let mut inst = inst.clone();
            inst.args[index] = convert(builder, pointer, Ty::Ptr(SPACES[tag as usize]));
            self.access(builder, old, &mut inst, index + 1)
        })
    }
}

/// A pointer, plain or tagged, in another of those forms.
fn convert(builder: &mut Builder, pointer: Value, to: Ty) -> Value {
    match (builder.ty(pointer), to) {
        (from, _) if from == to => pointer,
        (Ty::Ptr(space), Ty::U64) => {
            let address = builder.reinterpret(pointer, Ty::U64);
            let is_null = builder.compare(Opcode::IEqual, address, Value::u64(0));
            let tagged = builder.binary(
                Opcode::BitwiseOr,
                address,
                Value::u64(u64::from(only(space).ilog2()) << TAG_SHIFT),
            );
            builder.select(is_null, address, tagged)
        }
        // A pointer is only ever taken for one in another space if it is null or never used.
        (Ty::Ptr(_), _) => Value::zero(to),
        (_, Ty::GLOBAL) => builder.reinterpret(pointer, to),
        _ => {
            let address =
                builder.binary(Opcode::BitwiseAnd, pointer, Value::u64((1 << TAG_SHIFT) - 1));
            builder.reinterpret(address, to)
        }
    }
}

impl Rewrite for Resolver<'_> {
    fn retype(&self, ty: Ty) -> Ty {
        if ty == Ty::GENERIC { Ty::U64 } else { ty }
    }

    fn operand(&mut self, _: &mut Builder, old: Value) -> Option<Value> {
        if let Value::Const(Ty::GENERIC, bits) = old {
            Some(Value::Const(Ty::GLOBAL, bits))
        } else {
            None
        }
    }

    fn phi_type(&self, old: InstId, ty: Ty) -> Ty {
        self.new_type(old, ty)
    }

    fn incoming(&mut self, builder: &mut Builder, value: Value, ty: Ty) -> Value {
        if let Value::Undef(_) = value { Value::Undef(ty) } else { convert(builder, value, ty) }
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        id: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let old = &self.source.insts[id];
        let generic_arg = |index: usize| self.source.type_of(old.args[index]) == Ty::GENERIC;
        if old.ty != Ty::GENERIC && !(0..old.args.len()).any(generic_arg) {
            return Ok(None);
        }
        let (ty, mut inst) = (self.new_type(id, inst.ty), inst.clone());
        for (arg, old) in inst.args.iter_mut().zip(&old.args) {
            if *old == Value::Undef(Ty::GENERIC) {
                *arg = Value::Undef(Ty::GLOBAL);
            }
        }
        let first = inst.args[0];
        Ok(Some(match inst.op {
            Op::Cast | Op::IntToPtr | Op::PtrToInt => convert(builder, first, ty),
            Op::PtrAdd if ty == Ty::U64 => builder.binary(Opcode::IAdd, first, inst.args[1]),
            Op::PtrAdd => builder.advance(first, inst.args[1]),
            Op::Pure(Opcode::Select) => {
                let [yes, no] = [1, 2].map(|index| convert(builder, inst.args[index], ty));
                builder.select(first, yes, no)
            }
            Op::SpaceOf => {
                let tagged = convert(builder, first, Ty::U64);
                let tag = match builder.ty(first).space() {
                    Some(space) => Value::u64(space as u64),
                    None => {
                        builder.binary(Opcode::ShiftRightLogical, tagged, Value::u64(TAG_SHIFT))
                    }
                };
                builder.resize(tag, Ty::U32)
            }
            Op::Forget => Value::VOID,
            _ => {
                if matches!(inst.op, Op::Store(_)) && generic_arg(1) {
                    inst.args[1] = convert(builder, inst.args[1], Ty::U64);
                }
                let result = self.access(builder, old, &mut inst, 0)?;
                convert(builder, result, ty)
            }
        }))
    }
}
