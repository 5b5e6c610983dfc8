//! Values that are made on first use.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Result;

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
        let mut values = self.0.lock();
        if let Some(value) = values.get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        values.insert(key, value.clone());
        Ok(value)
    }
}
