//! Operands, operators and conversions.

use super::names::{rounding_suffix, signed_name, type_name};
use super::{Writer, detours};
use crate::ir::{Inst, Op, Opcode, Scalar, Ty, Value};

/// How a binary operator reads its operands.
#[derive(PartialEq)]
enum Reads {
    AsTheyAre,
    Signed,
    /// An unordered comparison is the negation of the opposite ordered one.
    Negated,
}

fn operator(opcode: Opcode) -> Option<(&'static str, Reads)> {
    use Opcode::*;
    use Reads::*;
    Some(match opcode {
        IAdd | FAdd => ("+", AsTheyAre),
        ISub | FSub => ("-", AsTheyAre),
        IMul | FMul => ("*", AsTheyAre),
        UDiv | FDiv => ("/", AsTheyAre),
        UMod => ("%", AsTheyAre),
        SDiv => ("/", Signed),
        SRem => ("%", Signed),
        BitwiseAnd | LogicalAnd => ("&", AsTheyAre),
        BitwiseOr | LogicalOr => ("|", AsTheyAre),
        BitwiseXor => ("^", AsTheyAre),
        ShiftLeftLogical => ("<<", AsTheyAre),
        ShiftRightLogical => (">>", AsTheyAre),
        ShiftRightArithmetic => (">>", Signed),
        IEqual | LogicalEqual | FOrdEqual => ("==", AsTheyAre),
        INotEqual | LogicalNotEqual | FUnordNotEqual => ("!=", AsTheyAre),
        ULessThan | FOrdLessThan => ("<", AsTheyAre),
        ULessThanEqual | FOrdLessThanEqual => ("<=", AsTheyAre),
        UGreaterThan | FOrdGreaterThan => (">", AsTheyAre),
        UGreaterThanEqual | FOrdGreaterThanEqual => (">=", AsTheyAre),
        SLessThan => ("<", Signed),
        SLessThanEqual => ("<=", Signed),
        SGreaterThan => (">", Signed),
        SGreaterThanEqual => (">=", Signed),
        FUnordLessThan => (">=", Negated),
        FUnordLessThanEqual => (">", Negated),
        FUnordGreaterThan => ("<=", Negated),
        FUnordGreaterThanEqual => ("<", Negated),
        _ => return None,
    })
}

fn literal(ty: Ty, bits: u64) -> String {
    let name = type_name(ty);
    match ty {
        Ty::Num(Scalar::Bool, 1) => (bits != 0).to_string(),
        Ty::Num(Scalar::Bool, _) => format!("(({name})({}))", -(bits as i32)),
        Ty::Num(Scalar::Float(_), 1) => format!("as_{name}({})", literal(ty.as_int(), bits)),
        Ty::Num(Scalar::Int(32), 1) => format!("{bits}u"),
        Ty::Num(Scalar::Int(64), 1) => format!("{bits}ul"),
        Ty::Num(_, 1) => format!("(({name}){bits})"),
        Ty::Num(..) => format!("(({name})({}))", literal(ty.element(), bits)),
        _ if bits == 0 => format!("(({name})0)"),
        _ => format!("(({name}){bits}ul)"),
    }
}

/// `text`, which has the shape of `ty` but perhaps another sign or width, as a `ty`.
pub fn to_type(ty: Ty, text: &str) -> String {
    let name = type_name(ty);
    if ty.lanes() == 1 { format!("({name})({text})") } else { format!("convert_{name}({text})") }
}

impl Writer<'_> {
    pub(super) fn value(&mut self, value: Value) -> String {
        match value {
            Value::Inst(id) => self.nested[id].clone().unwrap_or_else(|| format!("v{id}")),
            Value::Var(index) => format!("m{index}"),
            Value::Arg(index, Ty::PRIVATE) => format!("((private uchar*)&a{index})"),
            Value::Arg(index, _) | Value::Param(index) => format!("a{index}"),
            Value::Const(ty, bits) => {
                self.use_type(ty);
                literal(ty, bits)
            }
            // Reading a variable that has no value would let a driver drop the code around it.
            Value::Undef(ty) => self.value(Value::zero(ty)),
            Value::Global(index, _) => {
                let global = &self.lowered.module.globals[index as usize];
                let (size, align) = (global.shape.size.max(1), global.shape.align);
                let start = format!(
                    "constant uchar g{index}[{size}] __attribute__((aligned({align}))) = {{"
                );
                if !self
                    .declarations
                    .range(start.clone()..)
                    .next()
                    .is_some_and(|known| known.starts_with(&start))
                {
                    let bytes: Vec<_> = global
                        .bytes
                        .iter()
                        .chain(global.bytes.is_empty().then_some(&0))
                        .map(u8::to_string)
                        .collect();
                    self.declarations.insert(format!("{start}{}}};", bytes.join(",")));
                }
                format!("((constant uchar*)g{index})")
            }
        }
    }

    pub(super) fn signed(&mut self, value: Value) -> String {
        match self.ty(value) {
            ty @ Ty::Num(Scalar::Int(_), _) => {
                format!("as_{}({})", signed_name(ty), self.value(value))
            }
            _ => self.value(value),
        }
    }

    pub(super) fn expression(&mut self, inst: &Inst) -> String {
        let (args, name) = (&inst.args, type_name(inst.ty));
        match inst.op {
            Op::Pure(opcode) => self.pure(inst, opcode),
            Op::Convert { opcode, rounding, saturate } => {
                use Opcode::*;
                let from_signed = matches!(opcode, ConvertSToF | SConvert | SatConvertSToU);
                let value = if from_signed { self.signed(args[0]) } else { self.value(args[0]) };
                let to = if matches!(opcode, ConvertFToS | SConvert | SatConvertUToS) {
                    signed_name(inst.ty)
                } else {
                    name.clone()
                };
                let (value, rounding) = match self.ty(args[0]) {
                    from if from.is_float() && !inst.ty.is_float() => {
                        (detours::whole_number(value, from, rounding, saturate), None)
                    }
                    _ => (value, rounding),
                };
                if !saturate && rounding.is_none() && inst.ty.lanes() == 1 {
                    return format!("({name})({to}){value}");
                }
                format!(
                    "as_{name}(convert_{to}{}{}({value}))",
                    if saturate { "_sat" } else { "" },
                    rounding_suffix(rounding)
                )
            }
            Op::Construct => {
                let mask = if inst.ty.scalar() == Scalar::Bool { "-(int)" } else { "" };
                let lanes: Vec<_> =
                    args.iter().map(|&lane| format!("{mask}{}", self.value(lane))).collect();
                format!("({name})({})", lanes.join(", "))
            }
            Op::Extract(lane) if lane < self.ty(args[0]).lanes().into() => {
                format!("{}.s{lane:x}", self.value(args[0]))
            }
            Op::Extract(_) => self.value(Value::Undef(inst.ty)),
            Op::PtrAdd => format!("{} + {}", self.value(args[0]), self.signed(args[1])),
            Op::PtrToInt | Op::IntToPtr => format!("({name}){}", self.value(args[0])),
            Op::Load(access) => self.place(args[0], inst.ty, access),
            Op::Std(op, rounding) => self.standard(inst, op, rounding),
            Op::Atomic(opcode) => self.atomic(inst, opcode),
            Op::Image(op, image) => self.image(inst, op, image),
            ref op => unreachable!("{op:?} is gone once a kernel is legal"),
        }
    }

    fn pure(&mut self, inst: &Inst, opcode: Opcode) -> String {
        use Opcode::*;
        let (ty, from) = (inst.ty, self.ty(inst.args[0]));
        let values: Vec<_> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let a = &values[0];
        let text = match (operator(opcode), opcode) {
            (Some((operator, reads)), _) => {
                let [a, b] = [0, 1].map(|index| {
                    if reads == Reads::Signed {
                        self.signed(inst.args[index])
                    } else {
                        values[index].clone()
                    }
                });
                // C would promote a narrow scalar to `int`, which can overflow.
                let is_narrow =
                    matches!(from, Ty::Num(Scalar::Int(8 | 16), 1)) && reads == Reads::AsTheyAre;
                let prefix = if is_narrow { "(uint)" } else { "" };
                if reads == Reads::Negated {
                    format!("!({a} {operator} {b})")
                } else {
                    format!("{prefix}{a} {operator} {b}")
                }
            }
            (_, Select) if from.lanes() == 1 => {
                return format!("{a} ? {} : {}", values[1], values[2]);
            }
            (_, Select) if ty.scalar() == Scalar::Bool => {
                return format!("select({}, {}, {a})", values[2], values[1]);
            }
            (_, Select) => {
                return format!(
                    "select({}, {}, convert_{}({a}))",
                    values[2],
                    values[1],
                    signed_name(ty.as_int())
                );
            }
            (_, Bitcast) => return format!("as_{}({a})", type_name(ty)),
            (_, SNegate | FNegate) => format!("-{a}"),
            (_, Not) => format!("~{a}"),
            (_, LogicalNot) => format!("!{a}"),
            (_, FUnordEqual) => format!("!islessgreater({a}, {})", values[1]),
            _ => {
                let function = match opcode {
                    FOrdNotEqual | LessOrGreater => "islessgreater".to_owned(),
                    Ordered => "isordered".to_owned(),
                    Unordered => "isunordered".to_owned(),
                    SignBitSet => "signbit".to_owned(),
                    BitCount => "popcount".to_owned(),
                    _ => format!("{opcode:?}").to_lowercase(),
                };
                format!("{function}({})", values.join(", "))
            }
        };
        // A scalar converts by assignment. A vector's masks and signed lanes do not.
        let keeps_type =
            ty == from && operator(opcode).is_none_or(|(_, reads)| reads == Reads::AsTheyAre);
        if ty.lanes() == 1 || keeps_type { text } else { to_type(ty, &text) }
    }
}
