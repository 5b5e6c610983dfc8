//! Combining what the chunks of a run leave in one buffer.

use clspawn_spirv::signature::{Data, Parameter, Scalar};

/// How the devices' copies of a buffer become one, number by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Every chunk starts from zeros, and is added to the contents. Integers wrap around.
    Sum,
    /// The least of the contents and of what the chunks made of them.
    Min,
    /// The greatest of those.
    Max,
}

/// Merges the second array of bytes into the first.
pub(super) type Merger = fn(&mut [u8], &[u8]);

impl Merge {
    /// The error ends the sentence "argument X of kernel K ...".
    pub(super) fn merger(self, parameter: &Parameter) -> Result<Merger, String> {
        let Some(Data::Number { scalar, .. }) = parameter.kind.buffer_element() else {
            return Err("cannot be merged: its elements are not numbers".to_owned());
        };
        if self != Self::Sum && !scalar.is_float() && !parameter.sign_known {
            return Err("cannot be ordered: the SPIR-V does not say if it has a sign".to_owned());
        }
        macro_rules! of {
            ($number:ty, $sum:expr) => {
                Ok(match self {
                    Self::Sum => |all, part| combine::<$number>(all, part, $sum),
                    Self::Min => |all, part| combine(all, part, <$number>::min),
                    Self::Max => |all, part| combine(all, part, <$number>::max),
                })
            };
        }
        match scalar {
            Scalar::I8 => of!(i8, i8::wrapping_add),
            Scalar::U8 => of!(u8, u8::wrapping_add),
            Scalar::I16 => of!(i16, i16::wrapping_add),
            Scalar::U16 => of!(u16, u16::wrapping_add),
            Scalar::I32 => of!(i32, i32::wrapping_add),
            Scalar::U32 => of!(u32, u32::wrapping_add),
            Scalar::I64 => of!(i64, i64::wrapping_add),
            Scalar::U64 => of!(u64, u64::wrapping_add),
            Scalar::F32 => of!(f32, std::ops::Add::add),
            Scalar::F64 => of!(f64, std::ops::Add::add),
            Scalar::F16 => Err("cannot be merged in half precision: use float".to_owned()),
        }
    }
}

fn combine<T: bytemuck::Pod>(all: &mut [u8], part: &[u8], merge: impl Fn(T, T) -> T) {
    let (size, read) = (size_of::<T>(), bytemuck::pod_read_unaligned::<T>);
    for (all, part) in all.chunks_exact_mut(size).zip(part.chunks_exact(size)) {
        let merged = merge(read(all), read(part));
        all.copy_from_slice(bytemuck::bytes_of(&merged));
    }
}

#[cfg(test)]
mod tests {
    use clspawn_spirv::signature::ParameterKind;

    use super::*;

    fn pointer_to(scalar: Scalar, sign_known: bool) -> Parameter {
        let element = Data::Number { scalar, lanes: 1 };
        let kind = ParameterKind::Global { element, read_only: false };
        Parameter { name: String::new(), type_name: String::new(), kind, sign_known, member: None }
    }

    fn merged<T: bytemuck::Pod>(scalar: Scalar, mut all: [T; 3], part: T) -> [T; 3] {
        for (all, merge) in all.iter_mut().zip([Merge::Sum, Merge::Min, Merge::Max]) {
            let merger = merge.merger(&pointer_to(scalar, true)).unwrap();
            merger(bytemuck::bytes_of_mut(all), bytemuck::bytes_of(&part));
        }
        all
    }

    #[test]
    fn numbers_merge_by_their_own_type() {
        assert_eq!(merged(Scalar::I8, [-3_i8; 3], 2), [-1, -3, 2]);
        assert_eq!(merged(Scalar::U8, [253_u8; 3], 4), [1, 4, 253]);
        assert_eq!(merged(Scalar::U64, [1_u64 << 63; 3], 1), [(1 << 63) + 1, 1, 1 << 63]);
        assert_eq!(merged(Scalar::F64, [-0.5; 3], -1.5), [-2.0, -1.5, -0.5]);
        assert_eq!(merged(Scalar::F32, [f32::NAN; 3], 1.0)[1..], [1.0, 1.0]);
    }

    #[test]
    fn an_unknown_sign_allows_only_sums() {
        let parameter = pointer_to(Scalar::I32, false);
        assert!(Merge::Sum.merger(&parameter).is_ok());
        assert!(Merge::Max.merger(&parameter).unwrap_err().contains("sign"));
    }
}
