//! Built-in functions that some driver gets wrong, and an exact way around each for all of them.

use rspirv::spirv::FPRoundingMode;

use super::names::{signed_name, type_name};
use crate::ir::{Scalar, StdOp, Ty};

/// Prepares a float of type `ty` for a conversion to an integer. Oclgrind 21 truncates in
/// `convert_int_rtn`, and saturates a NaN to the least value.
pub fn whole_number(
    value: String,
    ty: Ty,
    rounding: Option<FPRoundingMode>,
    saturate: bool,
) -> String {
    let zero = format!("({})(0)", type_name(ty));
    let value = if saturate { format!("(isnan({value}) ? {zero} : {value})") } else { value };
    match rounding {
        Some(FPRoundingMode::RTE) => format!("rint({value})"),
        Some(FPRoundingMode::RTP) => format!("ceil({value})"),
        Some(FPRoundingMode::RTN) => format!("floor({value})"),
        Some(FPRoundingMode::RTZ) | None => value,
    }
}

/// A call of `name`, which gives a `ty`.
pub fn call(op: StdOp, name: &str, ty: Ty, args: &[String]) -> String {
    use StdOp::*;
    let int = signed_name(Ty::U32.with_lanes(ty.lanes()));
    match (op, args) {
        // NVIDIA 580 can misjudge a comparison with the minimum or maximum of two shorts.
        (s_min | s_max | s_clamp | u_min | u_max | u_clamp, _)
            if ty.scalar() == Scalar::Int(16) =>
        {
            let wide: Vec<_> = args.iter().map(|arg| format!("convert_{int}({arg})")).collect();
            format!("{name}({})", wide.join(", "))
        }
        // NVIDIA 580 gives the wrong sign for negative arguments.
        (lgamma_r, [x, sign_at]) => {
            let [zero, one, two] = [0, 1, 2].map(|number| format!("({})({number})", type_name(ty)));
            let between_poles = format!("fmod(floor({x}), {two}) * {two} + {one}");
            let value =
                format!("{x} > {zero} ? {one} : {x} == floor({x}) ? {zero} : {between_poles}");
            format!("(*{sign_at} = convert_{int}({value}), lgamma({x}))")
        }
        _ => format!("{name}({})", args.join(", ")),
    }
}
