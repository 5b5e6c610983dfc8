//! NumPy's .npy files.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clspawn::signature::Scalar;
use clspawn_spirv::files;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::array::Array;
use crate::number::with_rust_type;

/// Reads a file of any shape, order and byte order. Records read as rows of bytes.
pub(crate) fn read(path: &Path) -> Result<Array> {
    decode(&files::read(path)?).with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn write(path: &Path, array: &Array) -> Result<()> {
    Ok(files::write(path, &encode(array)?)?)
}

/// NumPy's name for a type.
pub(crate) fn type_name(scalar: Scalar) -> String {
    let family = match (scalar.is_float(), scalar.is_signed()) {
        (true, _) => "float",
        (false, true) => "int",
        (false, false) => "uint",
    };
    format!("{family}{}", scalar.size() * 8)
}

/// Headers by their bytes. Parsing one takes far longer than reading a small array, and the many
/// arrays of an archive have few different ones.
#[derive(Default)]
pub(crate) struct Headers(HashMap<Vec<u8>, NpyHeader>);

impl Headers {
    /// Takes the header off the front of `file`.
    fn take(&mut self, file: &mut &[u8]) -> Option<&NpyHeader> {
        let size = match *file.get(6..)? {
            [1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
            [_, _, a, b, c, d, ..] => 12 + u32::from_le_bytes([a, b, c, d]) as usize,
            _ => return None,
        };
        let bytes = file.split_off(..size)?;
        if !self.0.contains_key(bytes) {
            self.0.insert(bytes.to_vec(), NpyHeader::from_reader(bytes).ok()?);
        }
        self.0.get(bytes)
    }
}

fn decode(file: &[u8]) -> Result<Array> {
    decode_with(file, &mut Headers::default())
}

pub(crate) fn decode_with(mut file: &[u8], headers: &mut Headers) -> Result<Array> {
    ensure!(!file.starts_with(b"PK"), "it is a .npz file, which is for a `global T* global*`");
    ensure!(file.starts_with(b"\x93NUMPY"), "it is not a .npy file");
    let header = headers.take(&mut file).context("its header is damaged")?;
    let dtype = header.dtype();
    let (scalar, swapped) = element(&dtype)?;
    let item = dtype.num_bytes().filter(|&size| size > 0).context("its elements have no size")?;
    let mut shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
    let size = shape.iter().try_fold(item, |size, &length| size.checked_mul(length));
    let data = size.and_then(|size| file.get(..size)).context("it is cut short")?;

    let mut bytes = match header.order() {
        Order::C => data.to_vec(),
        Order::Fortran => to_row_major(data, &shape, item),
    };
    if swapped {
        bytes.chunks_exact_mut(item).for_each(<[u8]>::reverse);
    }
    if item != scalar.size() {
        shape.push(item);
    }
    Ok(Array { scalar, shape, bytes })
}

/// The type of the numbers, and whether their byte order is not the host's.
fn element(dtype: &DType) -> Result<(Scalar, bool)> {
    let foreign = if cfg!(target_endian = "little") { Endianness::Big } else { Endianness::Little };
    let DType::Plain(plain) = dtype else {
        let foreign_field = format!("'{}", foreign.to_str());
        ensure!(!dtype.descr().contains(&foreign_field), "its records are in a foreign byte order");
        return Ok((Scalar::U8, false));
    };
    let size = plain.size_field() as usize;
    let scalar = match plain.type_char() {
        TypeChar::Int => Scalar::integer(size, true),
        TypeChar::Uint | TypeChar::Bool => Scalar::integer(size, false),
        TypeChar::Float => Scalar::float(size),
        _ => None,
    };
    let Some(scalar) = scalar else { bail!("OpenCL has no type for its elements, {plain}") };
    Ok((scalar, plain.endianness() == foreign))
}

fn to_row_major(column_major: &[u8], shape: &[usize], item: usize) -> Vec<u8> {
    let items = (0..column_major.len() / item).flat_map(|mut position| {
        // The last axis varies fastest in `position`, and slowest in `source`.
        let source = shape.iter().rev().fold(0, |source, length| {
            let coordinate = position % length;
            position /= length;
            source * length + coordinate
        });
        &column_major[source * item..][..item]
    });
    items.copied().collect()
}

pub(crate) fn encode(array: &Array) -> Result<Vec<u8>> {
    let shape: Vec<_> = array.shape.iter().map(|&length| length as u64).collect();
    let mut file = Vec::new();
    with_rust_type!(array.scalar, T => {
        let options = WriteOptions::<T>::new().default_dtype().shape(&shape);
        let mut writer = options.writer(&mut file).begin_nd()?;
        writer.extend(array.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))?;
        writer.finish()?;
    });
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
            .concat()
    }

    fn numbers(file: &[u8]) -> String {
        decode(file).unwrap().numbers().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn any_order_and_byte_order_reads_as_row_major() {
        let columns = [1_u16, 4, 2, 5, 3, 6].map(u16::to_be_bytes).concat();
        assert_eq!(numbers(&file("'>u2'", "True", "(2, 3)", &columns)), "1 2 3 4 5 6");
        let cube = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
        assert_eq!(
            numbers(&file("'|u1'", "True", "(2, 3, 2)", &cube)),
            "0 1 2 3 4 5 6 7 8 9 10 11"
        );
        assert_eq!(numbers(&file("'<f8'", "False", "()", &1.5_f64.to_le_bytes())), "1.5");
        assert_eq!(numbers(&file("'<i4'", "True", "(0, 3)", &[])), "");
    }

    #[test]
    fn records_read_as_rows_of_bytes() {
        let array =
            decode(&file("[('a', '<u2'), ('b', '|u1')]", "False", "(2,)", &[0; 6])).unwrap();
        assert_eq!((array.scalar, array.shape), (Scalar::U8, vec![2, 3]));
    }

    #[test]
    fn every_type_survives_writing() {
        for scalar in Scalar::ALL {
            let bytes = (0..6 * scalar.size() as u8).collect();
            let array = Array { scalar, shape: vec![2, 3], bytes };
            assert_eq!(decode(&encode(&array).unwrap()).unwrap(), array);
        }
    }

    #[test]
    fn bad_files_name_their_fault() {
        let fault = |file: &[u8]| decode(file).unwrap_err().to_string();
        assert!(fault(b"1,2,3").contains("not a .npy file"));
        assert!(fault(&file("'<i4'", "False", "(3,)", &[0; 11])).contains("cut short"));
        assert!(fault(&file("'<c8'", "False", "(1,)", &[0; 8])).contains("<c8"));
    }
}
