//! What the layer knows about objects that are the driver's own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::boundary::Id;

/// A `T` for some objects of one kind, until the program has released them.
pub(crate) struct Registry<T> {
    entries: Mutex<BTreeMap<Id, (usize, Arc<T>)>>,
    /// Spares the lock while there is nothing to find.
    is_used: AtomicBool,
}

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self { entries: Mutex::new(BTreeMap::new()), is_used: AtomicBool::new(false) }
    }

    /// Notes an object to which the program has one reference.
    pub fn insert(&self, id: Id, value: impl Into<Arc<T>>) {
        let mut entries = self.entries.lock();
        entries.insert(id, (1, value.into()));
        self.is_used.store(true, Ordering::Release);
    }

    pub fn get(&self, id: Id) -> Option<Arc<T>> {
        self.is_used().then(|| Some(self.entries.lock().get(&id)?.1.clone())).flatten()
    }

    pub fn retain(&self, id: Id) {
        if self.is_used()
            && let Some((references, _)) = self.entries.lock().get_mut(&id)
        {
            *references += 1;
        }
    }

    /// Returns the value if that was the last reference. Call it before the driver's release,
    /// after which a new object may have the same handle.
    pub fn release(&self, id: Id) -> Option<Arc<T>> {
        let mut entries = self.is_used().then(|| self.entries.lock())?;
        let (references, _) = entries.get_mut(&id)?;
        *references -= 1;
        let (_, last) = (*references == 0).then(|| entries.remove(&id)).flatten()?;
        self.is_used.store(!entries.is_empty(), Ordering::Release);
        Some(last)
    }

    pub fn is_used(&self) -> bool {
        self.is_used.load(Ordering::Acquire)
    }
}
