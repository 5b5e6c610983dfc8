//! Values that are made on first use.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Result;

/// Locks a mutex whose contents stay usable after another thread's panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One value for each key. A failure is not kept, so the next use tries again.
pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The value for `key`. Other threads wait while `make` runs, which must not use this cache.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let mut values = lock(&self.0);
        if let Some(value) = values.get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        values.insert(key, value.clone());
        Ok(value)
    }
}
