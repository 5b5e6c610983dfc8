//! What crosses between C and Rust: handles, pointers and statuses, but never a panic.
//!
//! [`In`] and [`Out`] have the layout of a pointer, and arise only as the arguments of a hook. The
//! specification says what each must point to, and their methods rely on the program for that,
//! just as a driver does.

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytemuck::{NoUninit, Pod, Zeroable};
use cl3::layer::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY};

/// The error is one of OpenCL's codes.
pub(crate) type Result<T = ()> = std::result::Result<T, i32>;

/// Runs `body`. A panic becomes an error, after Rust has printed its message.
pub(crate) fn contain<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
}

/// The body of a hook that returns a status.
#[inline(never)]
pub(crate) fn guard(body: impl FnOnce() -> Result) -> i32 {
    contain(body).err().unwrap_or(0)
}

/// The body of a hook that returns an object.
pub(crate) fn guard_creation(status: Out<i32>, body: impl FnOnce() -> Result<Id>) -> Id {
    let created = contain(body);
    status.set(created.err().unwrap_or(0));
    created.unwrap_or(Id::NULL)
}

/// The handle of an OpenCL object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Id(usize);

impl Id {
    pub const NULL: Self = Self(0);

    pub fn of<T>(pointer: *const T) -> Self {
        Self(pointer as usize)
    }

    pub fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

/// What the program gives: null, or as many `T` as another argument says.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn slice(&self, length: usize) -> Option<&[T]> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    /// A list that may be absent only if it is empty.
    pub fn list(&self, length: u32) -> Result<&[T]> {
        let is_consistent = self.is_null() == (length == 0);
        is_consistent.then(|| self.slice(length as usize).unwrap_or(&[])).ok_or(CL_INVALID_VALUE)
    }
}

impl In<u64> {
    /// The pairs of a property list, which ends with a zero.
    pub fn properties(self) -> Vec<[u64; 2]> {
        let word = |index: usize| self.slice(index + 1).map_or(0, |words| words[index]);
        let starts = (0..).step_by(2).take_while(|&index| word(index) != 0);
        starts.map(|index| [word(index), word(index + 1)]).collect()
    }
}

impl In<u8> {
    /// The bytes up to the first zero; none for null.
    pub fn c_bytes(&self) -> &[u8] {
        // SAFETY: see the module's comment.
        if self.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes() }
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.c_bytes()).into_owned()
    }
}

/// Where the program wants a result: null, or room for as many `T` as another argument says.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    /// For a result that the driver has already written.
    pub fn replace(self, value: T) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.replace(value) })
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.copy_from(values.as_ptr(), values.len()) };
        }
    }

    /// For the one query whose room holds pointers to further room.
    pub fn as_pointers(self) -> In<Out<u8>> {
        In(self.0.cast())
    }
}

/// The last three arguments of a query: the room, where the answer goes, and where its size goes.
#[derive(Clone, Copy)]
pub(crate) struct Answer(pub usize, pub Out<u8>, pub Out<usize>);

impl Answer {
    pub fn give(self, bytes: Vec<u8>) -> Result {
        let Self(room, value, size) = self;
        if !value.is_null() && room < bytes.len() {
            return Err(CL_INVALID_VALUE);
        }
        value.set_all(&bytes);
        size.set(bytes.len());
        Ok(())
    }

    /// Gives `own` if there is one, and else lets the driver answer.
    pub fn give_or(self, own: Option<Vec<u8>>, forward: impl FnOnce() -> Result) -> Result {
        own.map_or_else(forward, |bytes| self.give(bytes))
    }
}

pub(crate) fn number(value: impl NoUninit) -> Vec<u8> {
    bytemuck::bytes_of(&value).to_owned()
}

pub(crate) fn numbers(values: &[impl NoUninit]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_owned()
}

pub(crate) fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

/// Gives a value the type that a function of the driver declares for it.
pub(crate) trait ToC<C> {
    fn to_c(self) -> C;
}

impl<T> ToC<T> for T {
    fn to_c(self) -> T {
        self
    }
}

macro_rules! pointers {
    ($($from:ty => $to:ty),*) => {$(
        impl<T, U> ToC<$to> for $from {
            fn to_c(self) -> $to {
                self.0 as $to
            }
        }
    )*};
}

pointers!(In<T> => *const U, In<T> => *mut U, Out<T> => *mut U);

impl<U> ToC<*mut U> for Id {
    fn to_c(self) -> *mut U {
        self.raw().cast()
    }
}

impl ToC<*const *mut c_void> for &[Id] {
    fn to_c(self) -> *const *mut c_void {
        if self.is_empty() { std::ptr::null() } else { self.as_ptr().cast() }
    }
}

impl ToC<*mut *mut c_void> for &mut Id {
    fn to_c(self) -> *mut *mut c_void {
        std::ptr::from_mut(self).cast()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_code() {
        let mut status = 0;
        assert_eq!(guard(|| panic!("on purpose")), CL_OUT_OF_HOST_MEMORY);
        assert_eq!(guard_creation(Out(&raw mut status), || panic!("on purpose")), Id::NULL);
        assert_eq!(status, CL_OUT_OF_HOST_MEMORY);
    }
}
