//! Making every device look like another, and holding the program to what it then reports.

use std::collections::BTreeMap;
use std::ffi::CString;

use bytemuck::{NoUninit, Pod};
use cl3::layer::*;
use serde::{Deserialize, Serialize};

use crate::hooks::{Function, put};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Disguise {
    version: Option<(u32, u32)>,
    answers: BTreeMap<u32, Vec<u8>>,
    edit: Option<(String, String)>,
}

/// A status, and what was wrong.
type Violation = (i32, String);

impl Disguise {
    /// Reports this version, and refuses the queries and functions of later ones.
    pub fn version(self, major: u32, minor: u32) -> Self {
        let disguise = Self { version: Some((major, minor)), ..self };
        disguise.text(CL_DEVICE_VERSION, &format!("OpenCL {major}.{minor} disguised"))
    }

    /// Answers a device query. Limits of buffers and groups are enforced too.
    pub fn number(mut self, query: u32, value: impl NoUninit) -> Self {
        self.answers.insert(query, bytemuck::bytes_of(&value).to_vec());
        self
    }

    pub fn text(mut self, query: u32, text: &str) -> Self {
        self.answers.insert(query, [text.as_bytes(), &[0]].concat());
        self
    }

    /// Replaces `from` in every source that the driver gets.
    pub fn editing(self, from: &str, to: &str) -> Self {
        Self { edit: Some((from.to_owned(), to.to_owned())), ..self }
    }

    /// Makes the persistent path's visibility self-test count stale words.
    pub fn with_stale_reads(self) -> Self {
        self.editing("#define FENCE", "#define FENCE atomic_inc(&counts[1]);")
    }

    /// Whether it has answered the call itself.
    ///
    /// # Safety
    /// `arguments` must be those of a call of `function`.
    pub(crate) unsafe fn judge(
        &self,
        function: Function,
        arguments: &[usize],
    ) -> Result<bool, Violation> {
        self.require(function.since, CL_INVALID_OPERATION)?;
        match (function.name, arguments) {
            ("clGetDeviceInfo" | "clGetKernelWorkGroupInfo", &[.., query, room, value, size]) => {
                let query = match query as u32 {
                    CL_KERNEL_WORK_GROUP_SIZE => CL_DEVICE_MAX_WORK_GROUP_SIZE,
                    other => other,
                };
                self.require(version_of(query), CL_INVALID_VALUE)
                    .map_err(|(status, violation)| (status, format!("{query:#x} {violation}")))?;
                let Some(answer) = self.answers.get(&query) else { return Ok(false) };
                if value != 0 && room < answer.len() {
                    return Err((CL_INVALID_VALUE, format!("too little room for {query:#x}")));
                }
                // SAFETY: the room was checked.
                unsafe {
                    put(value, answer);
                    put(size, &[answer.len()]);
                }
                return Ok(true);
            }
            ("clCreateBuffer", &[_, _, bytes, ..]) => {
                let most = self.answer(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
                within(bytes, most, CL_INVALID_BUFFER_SIZE)?;
            }
            ("clEnqueueNDRangeKernel", &[_, _, dimensions, _, _, local @ (1..), ..]) => {
                let dimensions = dimensions as u32 as usize;
                // SAFETY: a group has a size for each dimension.
                let group =
                    unsafe { std::slice::from_raw_parts(local as *const usize, dimensions) };
                let most = self.answer(CL_DEVICE_MAX_WORK_GROUP_SIZE);
                within(group.iter().product(), most, CL_INVALID_WORK_GROUP_SIZE)?;
                let sides = self.answer::<[usize; 3]>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
                for (&side, most) in group.iter().zip(sides.into_iter().flatten()) {
                    within(side, Some(most), CL_INVALID_WORK_ITEM_SIZE)?;
                }
            }
            _ => {}
        }
        Ok(false)
    }

    /// Points `arguments` at an edited source, which lives as long as the result.
    ///
    /// # Safety
    /// As for [`judge`](Self::judge). A source must be one string with a length, as clspawn's are.
    pub(crate) unsafe fn edit_source(
        &self,
        function: &str,
        arguments: &mut [usize],
    ) -> Option<Box<(CString, usize)>> {
        let (from, to) = self.edit.as_ref().filter(|_| function == "clCreateProgramWithSource")?;
        let [_, _, strings, lengths, _] = arguments else { return None };
        // SAFETY: the caller vouches for them.
        let source = unsafe {
            std::slice::from_raw_parts(*(*strings as *const *const u8), *(*lengths as *const usize))
        };
        let edited = CString::new(String::from_utf8_lossy(source).replace(from, to)).ok()?;
        let address = edited.as_ptr() as usize;
        let kept = Box::new((edited, address));
        (*strings, *lengths) = (&raw const kept.1 as usize, 0);
        Some(kept)
    }

    fn answer<T: Pod>(&self, query: u32) -> Option<T> {
        self.answers.get(&query).map(|bytes| bytemuck::pod_read_unaligned(bytes))
    }

    fn require(&self, since: Option<(u32, u32)>, status: i32) -> Result<(), Violation> {
        match since.filter(|&since| self.version.is_some_and(|version| version < since)) {
            Some((major, minor)) => Err((status, format!("needs OpenCL {major}.{minor}"))),
            None => Ok(()),
        }
    }
}

fn within(asked: usize, most: Option<usize>, status: i32) -> Result<(), Violation> {
    match most.filter(|&most| asked > most) {
        Some(most) => Err((status, format!("{asked} is more than {most}"))),
        None => Ok(()),
    }
}

/// The version that brought a device query. They were numbered in order.
fn version_of(query: u32) -> Option<(u32, u32)> {
    match query {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF..=CL_DEVICE_OPENCL_C_VERSION => Some((1, 1)),
        CL_DEVICE_LINKER_AVAILABLE..=CL_DEVICE_PRINTF_BUFFER_SIZE => Some((1, 2)),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => {
            Some((2, 0))
        }
        CL_DEVICE_IL_VERSION..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Some((2, 1)),
        CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Some((3, 0)),
        _ => None,
    }
}
