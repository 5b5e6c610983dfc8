//! Calls of OpenCL C's built-in functions.

use rspirv::spirv::{Dim, FPRoundingMode};

use super::expressions::to_type;
use super::names::{rounding_suffix, signed_name, space_name, type_name, width};
use super::{Writer, detours};
use crate::emit::std_pointee;
use crate::ir::{
    CONSTANT_SAMPLER, ImageOp, ImageType, Inst, Opcode, Scalar, Space, StdOp, Ty, Value,
};
use crate::lower::Fence;

/// What SPIR-V subtracts from OpenCL's numbers for channel types and orders.
const FIRST_CHANNEL_TYPE: u32 = 0x10d0;
const FIRST_CHANNEL_ORDER: u32 = 0x10b0;

/// Bytes up to the first zero, as a literal in which nothing can be syntax.
fn string_literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().take_while(|&&byte| byte != 0).map(escape).collect::<String>())
}

fn sampler_literal(bits: u64) -> String {
    let addressing = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"]
        [(bits >> 1 & 7).min(4) as usize];
    let (normalized, filter) = (
        if bits & 1 != 0 { "TRUE" } else { "FALSE" },
        if bits & 0x20 != 0 { "LINEAR" } else { "NEAREST" },
    );
    format!("CLK_NORMALIZED_COORDS_{normalized} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}")
}

impl Writer<'_> {
    pub(super) fn standard(
        &mut self,
        inst: &Inst,
        op: StdOp,
        rounding: Option<FPRoundingMode>,
    ) -> String {
        use StdOp::*;
        let spirv_name = format!("{op:?}");
        let bare = spirv_name
            .trim_start_matches("s_")
            .trim_start_matches("u_")
            .trim_end_matches("_common");
        let vector = if inst.ty == Ty::Void {
            inst.args.first().map_or(Ty::Void, |&data| self.ty(data))
        } else {
            inst.ty
        };
        let name = match op {
            fclamp => "clamp".to_owned(),
            fmax_common | fmin_common => bare[1..].to_owned(),
            _ if bare.contains("_half") => {
                format!(
                    "{}{}{}",
                    bare.trim_end_matches("_r").trim_end_matches('n'),
                    width(vector),
                    rounding_suffix(rounding)
                )
            }
            _ => bare.to_owned(),
        };
        if op == printf {
            // Integers have lost their signs, and not every driver heeds `-w`.
            self.declarations.insert(r#"#pragma clang diagnostic ignored "-Wformat""#.to_owned());
        }
        let args = inst.args.iter().enumerate().map(|(index, &arg)| match (arg, self.ty(arg)) {
            (Value::Global(global, Space::Constant), _) if op == printf => {
                string_literal(&self.lowered.module.globals[global as usize].bytes)
            }
            (_, ty @ Ty::Ptr(_)) => format!(
                "({} {}*){}",
                space_name(ty),
                signed_name(std_pointee(op, inst.ty)),
                self.value(arg)
            ),
            _ if op == s_upsample && index == 1 => self.value(arg),
            _ if spirv_name.starts_with("s_") || matches!(op, ldexp | pown | rootn) => {
                self.signed(arg)
            }
            _ => self.value(arg),
        });
        let call = detours::call(op, &name, inst.ty, &args.collect::<Vec<_>>());
        if matches!(inst.ty, Ty::Num(Scalar::Int(_), _)) { to_type(inst.ty, &call) } else { call }
    }

    pub(super) fn atomic(&mut self, inst: &Inst, opcode: Opcode) -> String {
        use Opcode::*;
        let name = match opcode {
            AtomicExchange => "xchg",
            AtomicCompareExchange => "cmpxchg",
            AtomicIAdd => "add",
            AtomicISub => "sub",
            AtomicSMin | AtomicUMin => "min",
            AtomicSMax | AtomicUMax => "max",
            AtomicAnd => "and",
            AtomicOr => "or",
            _ => "xor",
        };
        let wide = inst.ty.bits() == 64;
        if wide {
            let is_base = matches!(name, "xchg" | "cmpxchg" | "add" | "sub");
            self.extensions.insert(if is_base {
                "cl_khr_int64_base_atomics"
            } else {
                "cl_khr_int64_extended_atomics"
            });
        }
        let ty = if matches!(opcode, AtomicSMin | AtomicSMax) {
            signed_name(inst.ty)
        } else {
            type_name(inst.ty)
        };
        let values: std::string::String =
            inst.args[1..].iter().map(|&value| format!(", ({ty}){}", self.value(value))).collect();
        let (prefix, space) =
            (if wide { "atom" } else { "atomic" }, space_name(self.ty(inst.args[0])));
        format!("{prefix}_{name}((volatile {space} {ty}*){}{values})", self.value(inst.args[0]))
    }

    /// An atomic whose result is not needed, in PTX. In a kernel with a fence, NVIDIA's compiler
    /// would otherwise have each one answered, and the work-item wait for that.
    pub(super) fn reduction(&mut self, inst: &Inst, opcode: Opcode) -> Option<String> {
        use Opcode::*;
        let (operation, sign) = match opcode {
            _ if self.lowered.plan.fence != Fence::Ptx || self.ty(inst.args[0]) != Ty::GLOBAL => {
                return None;
            }
            AtomicIAdd => ("add.u", ""),
            AtomicISub => ("add.u", "-"),
            AtomicSMin => ("min.s", ""),
            AtomicUMin => ("min.u", ""),
            AtomicSMax => ("max.s", ""),
            AtomicUMax => ("max.u", ""),
            AtomicAnd => ("and.b", ""),
            AtomicOr => ("or.b", ""),
            AtomicXor => ("xor.b", ""),
            _ => return None,
        };
        let (bits, [place, value]) =
            (inst.ty.bits(), [0, 1].map(|index| self.value(inst.args[index])));
        let operands =
            format!(r#""l"({place}), "{}"({sign}{value})"#, if bits == 64 { 'l' } else { 'r' });
        Some(format!(
            r#"asm volatile("red.global.{operation}{bits} [%0], %1;" :: {operands} : "memory");"#
        ))
    }

    pub(super) fn image(&mut self, inst: &Inst, op: ImageOp, ty: ImageType) -> String {
        let image = format!("a{}", inst.args[0].constant().unwrap_or_default());
        // SPIR-V does not tell signed texels from unsigned ones; the image's format does.
        let is_signed = ["8", "16", "32"]
            .map(|bits| format!("get_image_channel_data_type({image}) == CLK_SIGNED_INT{bits}"))
            .join(" || ");
        let by_texel = |texel: Ty, call: &dyn Fn(&str, &str) -> String| match texel.scalar() {
            Scalar::Float(16) => call("h", &type_name(texel)),
            Scalar::Float(_) => call("f", &type_name(texel)),
            _ => format!(
                "{is_signed} ? {} : {}",
                call("i", &signed_name(texel)),
                call("ui", &type_name(texel))
            ),
        };
        match op {
            ImageOp::Sample | ImageOp::Read => {
                let sampler = match inst.args[1].constant().filter(|_| op == ImageOp::Sample) {
                    Some(bits) if bits & CONSTANT_SAMPLER != 0 => {
                        self.declarations.insert(format!(
                            "constant sampler_t sampler{} = {};",
                            bits as u32,
                            sampler_literal(bits)
                        ));
                        format!("sampler{}, ", bits as u32)
                    }
                    Some(index) => format!("a{index}, "),
                    None => String::new(),
                };
                let at = self.signed(inst.args[inst.args.len() - 1]);
                by_texel(inst.ty, &|suffix, _| {
                    format!("as_{}(read_image{suffix}({image}, {sampler}{at}))", type_name(inst.ty))
                })
            }
            ImageOp::Write => {
                self.extensions.extend((ty.dim == Dim::Dim3D).then_some("cl_khr_3d_image_writes"));
                let (at, texel) = (self.signed(inst.args[1]), self.value(inst.args[2]));
                by_texel(self.ty(inst.args[2]), &|suffix, name| {
                    format!("write_image{suffix}({image}, {at}, as_{name}({texel}))")
                })
            }
            ImageOp::Size => {
                let sides = &["width", "height", "depth"]
                    [..usize::from(inst.ty.lanes() - u8::from(ty.arrayed)).min(3)];
                let element = type_name(inst.ty.element());
                let sides = sides
                    .iter()
                    .chain(ty.arrayed.then_some(&"array_size"))
                    .map(|side| format!("({element})get_image_{side}({image})"));
                format!("({})({})", type_name(inst.ty), sides.collect::<Vec<_>>().join(", "))
            }
            ImageOp::Format => {
                format!("get_image_channel_data_type({image}) - {FIRST_CHANNEL_TYPE}")
            }
            ImageOp::Order => format!("get_image_channel_order({image}) - {FIRST_CHANNEL_ORDER}"),
        }
    }
}
