//! The host's side of a pool of pages or cells: recycling and growth between launches.

use std::sync::Arc;

use clspawn_cl_sources::layout::{FIRST_POOL_ITEM, MAX_POOL_ITEMS, PoolShape, PoolUse};

use crate::cl::{Context, Memory};
use crate::{Error, Result};

/// Each item also has an entry in the list of recycled items and in that of returned ones.
const INDEX_BYTES: usize = size_of::<u32>();
/// Below this size a pool grows fourfold, to save trips to the host.
const SMALL_POOL_BYTES: u64 = 64 << 20;

pub(super) struct PoolMemory {
    pub memory: Memory,
    pub shape: PoolShape,
    item_bytes: usize,
}

impl PoolMemory {
    /// A pool of about `bytes`, or the smallest that there can be.
    pub fn new(context: &Arc<Context>, item_bytes: u32, bytes: u64) -> Result<Self> {
        let item_bytes = item_bytes as usize;
        let capacity = Self::capacity_for(item_bytes, bytes).max(FIRST_POOL_ITEM + 1);
        let memory = Memory::new(context, capacity as usize * (item_bytes + 2 * INDEX_BYTES))?;
        memory.clear(0..FIRST_POOL_ITEM as usize * item_bytes)?;
        Ok(Self {
            memory,
            shape: PoolShape { capacity, recycled: 0, fresh: FIRST_POOL_ITEM },
            item_bytes,
        })
    }

    fn capacity_for(item_bytes: usize, bytes: u64) -> u32 {
        (bytes / (item_bytes + 2 * INDEX_BYTES) as u64).min(MAX_POOL_ITEMS.into()) as u32
    }

    pub fn bytes(&self) -> u64 {
        self.memory.size() as u64
    }

    /// Makes every item free, for a new run.
    pub fn reset(&mut self) {
        self.shape = PoolShape { recycled: 0, fresh: FIRST_POOL_ITEM, ..self.shape };
    }

    /// The bytes of all items that have been handed out in this run.
    pub fn touched_bytes(&self, usage: PoolUse) -> u64 {
        let PoolShape { capacity, recycled, fresh } = self.shape;
        let end = fresh.saturating_add(usage.taken.saturating_sub(recycled)).min(capacity);
        u64::from(end - FIRST_POOL_ITEM) * self.item_bytes as u64
    }

    /// Offers the returned items again, and grows unless they are at least half of the pool.
    /// The pool may take `room` bytes; `limit` is what an error reports as allowed.
    pub fn refill(&mut self, usage: PoolUse, room: u64, limit: u64) -> Result<()> {
        let (old_capacity, returned) = (self.shape.capacity, usage.returned);
        let wanted = self.bytes() * if self.bytes() < SMALL_POOL_BYTES { 4 } else { 2 };
        let capacity = Self::capacity_for(self.item_bytes, wanted.min(room));
        let grows = returned < old_capacity / 2 && capacity > old_capacity;
        // With less than this to go on, the run would do little but return to the host.
        if !grows && returned <= old_capacity / 16 {
            let needed = limit.saturating_sub(room) + wanted;
            return Err(Error::QueueMemory { needed, allowed: limit });
        }
        let items = old_capacity as usize * self.item_bytes;
        let (returned_at, returned_bytes) =
            (items + old_capacity as usize * INDEX_BYTES, returned as usize * INDEX_BYTES);
        if grows {
            let grown = Memory::new(
                self.memory.context(),
                capacity as usize * (self.item_bytes + 2 * INDEX_BYTES),
            )?;
            self.memory.copy(0, &grown, 0, items)?;
            self.memory.copy(
                returned_at,
                &grown,
                capacity as usize * self.item_bytes,
                returned_bytes,
            )?;
            (self.memory, self.shape.capacity) = (grown, capacity);
        } else {
            self.memory.copy(returned_at, &self.memory, items, returned_bytes)?;
        }
        self.shape = PoolShape { recycled: returned, fresh: old_capacity, ..self.shape };
        Ok(())
    }
}
