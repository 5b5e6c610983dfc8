//! Numbers of any OpenCL type, as text and as bytes.

use clspawn::signature::Scalar;
use half::f16;

/// Evaluates `$body` with `$T` as the Rust type of `$scalar`.
macro_rules! with_rust_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_rust_type!($scalar, $T => $body; I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32,
            I64 i64, U64 u64, F16 half::f16, F32 f32, F64 f64)
    };
    ($scalar:expr, $T:ident => $body:expr; $($variant:ident $rust:ty),*) => {
        match $scalar {
            $(clspawn::signature::Scalar::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}
pub(crate) use with_rust_type;

/// The bytes of the number `text`; none if it is not a `scalar`, or out of its range.
pub(crate) fn parse(scalar: Scalar, text: &str) -> Option<Vec<u8>> {
    let text = text.trim();
    let decimal = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?.to_string(),
        None => text.to_owned(),
    };
    let bytes = with_rust_type!(scalar, T => decimal.parse::<T>().ok()?.to_ne_bytes().to_vec());
    let overflowed =
        to_f64(scalar, &bytes).is_infinite() && text.contains(|c: char| c.is_ascii_digit());
    (!overflowed).then_some(bytes)
}

/// The shortest text that gives the number in `bytes` back.
pub(crate) fn to_text(scalar: Scalar, bytes: &[u8]) -> String {
    with_rust_type!(scalar, T => format!("{:?}", bytemuck::pod_read_unaligned::<T>(bytes)))
}

/// The number in `bytes`, rounded if it is a large integer.
pub(crate) fn to_f64(scalar: Scalar, bytes: &[u8]) -> f64 {
    match scalar {
        Scalar::F16 => bytemuck::pod_read_unaligned::<f16>(bytes).into(),
        Scalar::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        Scalar::F64 => bytemuck::pod_read_unaligned(bytes),
        _ => to_text(scalar, bytes).parse().unwrap_or(f64::NAN),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(scalar: Scalar, text: &str) -> Option<String> {
        parse(scalar, text).map(|bytes| to_text(scalar, &bytes))
    }

    #[test]
    fn numbers_keep_their_exact_value() {
        assert_eq!(round_trip(Scalar::U64, "18446744073709551615").unwrap(), u64::MAX.to_string());
        assert_eq!(round_trip(Scalar::I8, "-128").unwrap(), "-128");
        assert_eq!(round_trip(Scalar::U32, "0xff").unwrap(), "255");
        assert_eq!(round_trip(Scalar::F32, "0.1").unwrap(), "0.1");
        assert_eq!(round_trip(Scalar::F16, "-inf").unwrap(), "-inf");
    }

    #[test]
    fn numbers_that_do_not_fit_are_refused() {
        for (scalar, text) in [
            (Scalar::U8, "256"),
            (Scalar::U32, "-1"),
            (Scalar::I32, "1.5"),
            (Scalar::F32, "1e60"),
            (Scalar::I32, ""),
        ] {
            assert_eq!(parse(scalar, text), None, "{text} as {scalar}");
        }
    }
}
