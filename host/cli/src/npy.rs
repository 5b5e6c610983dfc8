//! NumPy's .npy files.

mod element;
mod header;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clspawn::signature::Scalar;
use clspawn_spirv::files;
use npyz::{Order, WriteOptions, WriterBuilder};

pub(crate) use self::element::type_name;
pub(crate) use self::header::Headers;
use crate::array::Array;
use crate::number::with_rust_type;

/// An array from a file.
#[derive(Debug)]
pub(crate) struct Stored {
    pub array: Array,
    /// Whether it held records, which read as rows of bytes.
    pub has_records: bool,
}

/// Reads a file of any shape, order and byte order.
pub(crate) fn read(path: &Path) -> Result<Array> {
    read_stored(path).map(|stored| stored.array)
}

pub(crate) fn read_stored(path: &Path) -> Result<Stored> {
    let stored = decode(&files::read(path)?, &mut Headers::default());
    stored.with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn write(path: &Path, array: &Array) -> Result<()> {
    Ok(files::write(path, &encode(array)?)?)
}

pub(crate) fn decode(mut file: &[u8], headers: &mut Headers) -> Result<Stored> {
    ensure!(!file.starts_with(b"PK"), "it is a .npz file, which is for a `global T* global*`");
    ensure!(file.starts_with(b"\x93NUMPY"), "it is not a .npy file");
    let header = headers.take(&mut file).context("its header is damaged")?;
    let dtype = header.dtype();
    let scalar = element::scalar(&dtype)?;
    let item = dtype.num_bytes().filter(|&size| size > 0).context("its elements have no size")?;
    let mut shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
    let size = shape.iter().try_fold(item, |size, &length| size.checked_mul(length));
    let data = size.and_then(|size| file.get(..size)).context("it is cut short")?;

    let mut bytes = match header.order() {
        Order::C => data.to_vec(),
        Order::Fortran => to_row_major(data, &shape, item),
    };
    element::to_host_order(&dtype, &mut bytes);
    shape.extend(scalar.is_none().then_some(item));
    let array = Array { scalar: scalar.unwrap_or(Scalar::U8), shape, bytes };
    Ok(Stored { array, has_records: scalar.is_none() })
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

    fn decode(file: &[u8]) -> Result<Array> {
        super::decode(file, &mut Headers::default()).map(|stored| stored.array)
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
        assert_eq!(numbers(&file("'|b1'", "False", "(1L, 2L)", &[0, 1])), "0 1");
    }

    #[test]
    fn records_read_as_rows_of_bytes_in_the_hosts_order() {
        let descr = "[('é(', '>u2', (2,)), ('b', [('c', '|u1'), ('d', '<u2'), ('e', '>i2')])]";
        let array = decode(&file(descr, "False", "(1,)", &[1, 2, 3, 4, 5, 6, 7, 8, 9])).unwrap();
        assert_eq!((array.scalar, array.shape), (Scalar::U8, vec![1, 9]));
        assert_eq!(array.bytes, [2, 1, 4, 3, 5, 6, 7, 9, 8]);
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
        assert!(fault(&file("'<c8'", "False", "(1,)", &[0; 8])).contains("complex64"));
        let nested = format!("{}1{}", "[".repeat(10_000), "]".repeat(10_000));
        for shape in ["(0, 4294967296, 4294967296)", "(-1,)", &nested] {
            assert!(fault(&file("'<i4'", "False", shape, &[])).contains("header is damaged"));
        }
    }
}
