//! The buffer that stands in for program-scope variables, which OpenCL 1.2 lacks.

use crate::ir::{Module, Space};

/// The layout and first contents of a program's data buffer.
#[derive(Clone, Debug, Default)]
pub struct ProgramData {
    /// By global.
    pub(super) offsets: Vec<u64>,
    /// Bytes in the buffer.
    pub size: u64,
    /// Whether a kernel can change any of it.
    pub has_variables: bool,
    /// What is not zero at first: offset and bytes.
    contents: Vec<(u64, Vec<u8>)>,
    /// Places that hold a pointer, and the offset of the variable that it points into.
    pointers: Vec<(u64, u64)>,
}

impl ProgramData {
    pub(super) fn new(module: &Module) -> Self {
        let mut data = Self::default();
        for global in &module.globals {
            let offset = data.size.next_multiple_of(global.shape.align.into());
            data.offsets.push(offset);
            data.has_variables |= global.space == Space::Global && !global.read_only;
            if global.space != Space::Local {
                data.size = offset + u64::from(global.shape.size);
            }
        }
        for (global, &offset) in
            module.globals.iter().zip(&data.offsets).filter(|(global, _)| !global.bytes.is_empty())
        {
            data.contents.push((offset, global.bytes.clone()));
            let pointers = global.pointers.iter();
            data.pointers.extend(pointers.map(|&(place, target)| {
                (offset + u64::from(place), data.offsets[target as usize])
            }));
        }
        data
    }

    /// Whether the first contents depend on the buffer's address.
    pub fn has_pointers(&self) -> bool {
        !self.pointers.is_empty()
    }

    /// The first contents of a buffer that the device sees at `address`.
    pub fn initial_bytes(&self, address: u64) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        for (offset, contents) in &self.contents {
            bytes[*offset as usize..][..contents.len()].copy_from_slice(contents);
        }
        for &(place, target) in &self.pointers {
            if let Some(word) = bytes[place as usize..].first_chunk_mut() {
                *word = u64::from_le_bytes(*word).wrapping_add(address + target).to_le_bytes();
            }
        }
        bytes
    }
}
