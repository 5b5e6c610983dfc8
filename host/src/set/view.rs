//! Buffers that are right only while their set stays as it is.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::{Argument, Buffer};

/// A [`Buffer`] that borrows from a set, so that no member can be added or removed under it.
#[derive(Debug)]
pub struct View<'set, T>(Buffer<T>, PhantomData<&'set ()>);

impl<T> View<'_, T> {
    pub(super) fn new(buffer: Buffer<T>) -> Self {
        Self(buffer, PhantomData)
    }
}

impl<T> Deref for View<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> DerefMut for View<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.0
    }
}

impl<'a, T: Pod> From<&'a View<'_, T>> for Argument<'a> {
    fn from(view: &'a View<'_, T>) -> Self {
        Self::from(&view.0)
    }
}
