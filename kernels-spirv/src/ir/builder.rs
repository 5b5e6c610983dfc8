//! Appends instructions to a function, folding what it can.

use std::sync::Arc;

use super::{Access, BlockId, Function, Location, Module, Op, Opcode, Scalar, Shape, Ty, Value};
use crate::lower::Error;

pub struct Builder<'m> {
    pub module: &'m Module,
    pub function: Function,
    pub block: BlockId,
    pub at: Location,
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m Module, function: Function) -> Self {
        Self { module, block: function.entry, function, at: Location::default() }
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.function.type_of(value)
    }

    pub fn unsupported(&self, what: impl Into<String>) -> Error {
        self.module.unsupported(self.at, what)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Vec::new());
        self.function.blocks.len() - 1
    }

    pub fn var(&mut self, shape: impl Into<Arc<Shape>>) -> Value {
        self.function.vars.push(shape.into());
        Value::Var(self.function.vars.len() as u32 - 1)
    }

    /// Appends the instruction as it is.
    pub fn append(&mut self, op: Op, ty: Ty, args: impl IntoIterator<Item = Value>) -> Value {
        let id = self.function.add(op, ty, args);
        self.function.insts[id].at = self.at;
        self.function.blocks[self.block].push(id);
        Value::Inst(id)
    }

    pub fn emit(&mut self, op: Op, ty: Ty, args: impl AsRef<[Value]>) -> Value {
        let args = args.as_ref();
        // An offset never changes a pointer's space, whatever has happened to its base.
        let ty = if op == Op::PtrAdd { self.ty(args[0]) } else { ty };
        self.fold(&op, ty, args).unwrap_or_else(|| self.append(op, ty, args.iter().copied()))
    }

    pub fn jump(&mut self, to: BlockId) {
        self.append(Op::Jump(to), Ty::Void, Vec::new());
    }

    pub fn finish(mut self, result: Value) -> Function {
        self.append(Op::Return, Ty::Void, vec![result]);
        self.function
    }

    /// Calls the runtime library's `clspawn_{name}`.
    pub fn call(&mut self, name: &str, ty: Ty, args: impl Into<Vec<Value>>) -> Value {
        self.append(Op::Call(self.module.library(name)), ty, args.into())
    }

    pub fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.emit(Op::Pure(opcode), self.ty(a), [a, b])
    }

    pub fn compare(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.emit(Op::Pure(opcode), Ty::BOOL.with_lanes(self.ty(a).lanes()), [a, b])
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Pure(Opcode::Select), self.ty(yes), [condition, yes, no])
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        self.emit(Op::Extract(lane), self.ty(vector).element(), [vector])
    }

    /// A vector's lanes, or the value itself.
    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        match self.ty(value).lanes() {
            1 => vec![value],
            lanes => (0..lanes.into()).map(|lane| self.extract(value, lane)).collect(),
        }
    }

    /// The inverse of [`Self::lanes`].
    pub fn join_lanes(&mut self, lanes: Vec<Value>) -> Value {
        match lanes[..] {
            [only] => only,
            _ => self.emit(Op::Construct, self.ty(lanes[0]).with_lanes(lanes.len() as u8), lanes),
        }
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&mut self, value: Value, to: Ty) -> Value {
        self.emit(Op::convert(Opcode::UConvert), to, [value])
    }

    pub fn sign_extend(&mut self, value: Value) -> Value {
        self.emit(Op::convert(Opcode::SConvert), Ty::U64, [value])
    }

    /// The same bytes as another type of the same size. A `bool` is a byte that is 0 or 1.
    pub fn reinterpret(&mut self, value: Value, to: Ty) -> Value {
        let from = self.ty(value);
        if from == to {
            value
        } else if from.space().is_some() {
            let address = self.emit(Op::PtrToInt, Ty::U64, [value]);
            self.reinterpret(address, to)
        } else if to.space().is_some() {
            let address = self.reinterpret(value, Ty::U64);
            self.emit(Op::IntToPtr, to, [address])
        } else if from.scalar() == Scalar::Bool {
            let bytes = Ty::int(8).with_lanes(from.lanes());
            let value = self.select(value, Value::Const(bytes, 1), Value::zero(bytes));
            self.reinterpret(value, to)
        } else if to.scalar() == Scalar::Bool {
            let bytes = Ty::int(8).with_lanes(to.lanes());
            let value = self.reinterpret(value, bytes);
            self.compare(Opcode::INotEqual, value, Value::zero(bytes))
        } else if from.lanes() == 3 && to.lanes() != 3 {
            let mut lanes = self.lanes(value);
            lanes.push(Value::Undef(from.element()));
            let padded = self.join_lanes(lanes);
            self.reinterpret(padded, to)
        } else if to.lanes() == 3 && from.lanes() != 3 {
            let padded = self.reinterpret(value, to.with_lanes(4));
            let lanes = (0..3).map(|lane| self.extract(padded, lane)).collect();
            self.join_lanes(lanes)
        } else {
            self.emit(Op::Pure(Opcode::Bitcast), to, [value])
        }
    }

    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, Ty::Void, [pointer, bytes])
    }

    pub fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        self.advance(pointer, Value::u64(bytes.into()))
    }

    /// Loads from `offset` bytes past a pointer that is aligned to `align`.
    pub fn load(&mut self, ty: Ty, base: Value, align: u32, offset: u32) -> Value {
        let pointer = self.offset(base, offset);
        self.emit(Op::Load(Access::aligned(Shape::align_at(align, offset))), ty, [pointer])
    }

    pub fn store(&mut self, value: Value, base: Value, align: u32, offset: u32) {
        let pointer = self.offset(base, offset);
        self.emit(
            Op::Store(Access::aligned(Shape::align_at(align, offset))),
            Ty::Void,
            [pointer, value],
        );
    }

    pub fn copy(&mut self, to: Value, from: Value, size: u32, align: u32) {
        self.emit(Op::Copy(Access::aligned(align)), Ty::Void, [to, from, Value::u64(size.into())]);
    }

    /// Branches on `selector` to the code that `arm` builds for each case, and merges the results.
    /// The last case also takes any value that is not listed.
    pub fn choose(
        &mut self,
        selector: Value,
        cases: &[u64],
        ty: Ty,
        mut arm: impl FnMut(&mut Self, u64) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let Some((&last, listed)) = cases.split_last() else { return Ok(Value::Undef(ty)) };
        if listed.is_empty() || selector.constant().is_some() {
            return arm(
                self,
                selector.constant().filter(|case| listed.contains(case)).unwrap_or(last),
            );
        }
        let arms: Vec<_> = cases.iter().map(|&case| (case, self.new_block())).collect();
        let merge = self.new_block();
        self.append(
            Op::Switch(arms[listed.len()].1, arms[..listed.len()].to_vec()),
            Ty::Void,
            vec![selector],
        );
        let mut results = Vec::new();
        for (case, block) in arms {
            self.block = block;
            let result = arm(self, case)?;
            results.push((self.block, result));
            self.jump(merge);
        }
        self.block = merge;
        Ok(self.phi(ty, results))
    }

    /// Merges values at the start of a block whose predecessors are all known.
    pub fn phi(&mut self, ty: Ty, incoming: Vec<(BlockId, Value)>) -> Value {
        let (blocks, values): (Vec<_>, Vec<_>) = incoming.into_iter().unzip();
        match values.first() {
            Some(&first) if ty != Ty::Void && values.iter().all(|&value| value == first) => first,
            Some(_) if ty != Ty::Void => self.append(Op::Phi(blocks), ty, values),
            _ => Value::Undef(ty),
        }
    }
}
