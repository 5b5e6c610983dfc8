//! The host's side of a pool of pages or cells: recycling and growth between launches.

use std::sync::Arc;

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{
    FIRST_POOL_ITEM, MAX_POOL_ITEMS, PAGE_RECORDS, PoolShape, PoolUse, STACK_RECORDS,
};

use crate::cl::{Context, Memory};
use crate::launch::Resolved;
use crate::{DeviceInfo, DeviceKind, Error, Result};

/// Each item also has an entry in the list of recycled items and in that of returned ones.
const INDEX_BYTES: usize = size_of::<u32>();
/// What the pools start with.
const CPU_FIRST_BYTES: u64 = 4 << 20;
const GPU_FIRST_BYTES: u64 = 32 << 20;
/// Below this size a pool grows fourfold, to save trips to the host.
const SMALL_POOL_BYTES: u64 = 64 << 20;
/// A CPU takes seconds to move gigabytes, so a run can be stopped after each such part.
const COPY_BYTES: usize = 64 << 20;
/// A simulator reports a nominal 128 MiB, and has whatever the host has.
const SIMULATOR_BYTES: u64 = 1 << 30;
/// Up to this many items, a stressed run's pool grows by only a few at a time.
const FINE_ITEMS: u64 = 256;
/// A worker takes up to a whole stack's pages at once, or none.
const LARGEST_REQUEST: u32 = STACK_RECORDS / PAGE_RECORDS;

pub(super) struct PoolMemory {
    pub memory: Memory,
    pub shape: PoolShape,
    item_bytes: usize,
}

impl PoolMemory {
    /// A pool of about `bytes`, or the smallest that there can be.
    pub fn new(context: &Arc<Context>, item_bytes: u32, bytes: u64) -> Result<Self> {
        let item_bytes = item_bytes as usize;
        let fitting = bytes / (item_bytes + 2 * INDEX_BYTES) as u64;
        let capacity = fitting.clamp((FIRST_POOL_ITEM + 1).into(), MAX_POOL_ITEMS.into()) as u32;
        let memory = Memory::new(context, capacity as usize * (item_bytes + 2 * INDEX_BYTES))?;
        memory.clear(0..FIRST_POOL_ITEM as usize * item_bytes)?;
        Ok(Self {
            memory,
            shape: PoolShape { capacity, recycled: 0, fresh: FIRST_POOL_ITEM },
            item_bytes,
        })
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

    /// Offers the `returned` items again, in a pool of `capacity` items: as many as now, or more.
    fn recycle(
        &mut self,
        returned: u32,
        capacity: u32,
        may_go_on: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let old_capacity = self.shape.capacity;
        let items = old_capacity as usize * self.item_bytes;
        let (returned_at, returned_bytes) =
            (items + old_capacity as usize * INDEX_BYTES, returned as usize * INDEX_BYTES);
        if capacity > old_capacity {
            let grown = Memory::new(
                self.memory.context(),
                capacity as usize * (self.item_bytes + 2 * INDEX_BYTES),
            )?;
            for at in (0..items).step_by(COPY_BYTES) {
                if at != 0 {
                    self.memory.context().finish().and_then(|()| may_go_on())?;
                }
                self.memory.copy(at, &grown, at, COPY_BYTES.min(items - at))?;
            }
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

/// How the pools of one run may grow.
pub(super) struct Growth {
    /// The bytes of all pools together, at first and at most.
    pub initial: u64,
    pub limit: u64,
    max_allocation: u64,
    /// Whether to take many small steps, as a stressed run does.
    is_slow: bool,
}

impl Growth {
    pub fn new(device: &DeviceInfo, request: &Resolved) -> Self {
        let least = if device.workarounds().is_simulator { SIMULATOR_BYTES } else { 0 };
        let limit = request.queue_memory_limit.unwrap_or((device.global_memory / 4).max(least));
        let usual = if device.kind == DeviceKind::Gpu { GPU_FIRST_BYTES } else { CPU_FIRST_BYTES };
        Self {
            initial: request
                .initial_queue_memory
                .unwrap_or(usual)
                .min(limit)
                .min(device.max_allocation),
            limit,
            max_allocation: device.max_allocation.max(least),
            is_slow: request.stress.is_some(),
        }
    }

    /// Refills each pool that has run dry, and says how many of them grew.
    pub fn refill(
        &self,
        pools: &mut [PoolMemory; 2],
        usage: &mut [PoolUse; 2],
        may_go_on: &dyn Fn() -> Result<()>,
    ) -> Result<u64> {
        let mut growths = 0;
        for (index, usage) in usage.iter_mut().enumerate().filter(|(_, usage)| usage.starved != 0) {
            let (other_bytes, pool) = (pools[1 - index].bytes(), &mut pools[index]);
            let entry_bytes = (pool.item_bytes + 2 * INDEX_BYTES) as u64;
            let capacity =
                self.capacity(pool.shape.capacity, usage.returned, entry_bytes, other_bytes)?;
            growths += u64::from(capacity > pool.shape.capacity);
            pool.recycle(usage.returned, capacity, may_go_on)?;
            *usage = PoolUse::zeroed();
        }
        Ok(growths)
    }

    /// The next capacity of a dry pool. It stays the same if at least half has been `returned`.
    fn capacity(&self, now: u32, returned: u32, entry_bytes: u64, other_bytes: u64) -> Result<u32> {
        if returned >= (now / 2).max(LARGEST_REQUEST) {
            return Ok(now);
        }
        let wanted = match u64::from(now) {
            now if self.is_slow => now + now.div_ceil(if now < FINE_ITEMS { 64 } else { 8 }),
            now if now * entry_bytes < SMALL_POOL_BYTES => now * 4,
            now => now * 2,
        };
        let largest = self.max_allocation.min(u64::from(MAX_POOL_ITEMS) * entry_bytes);
        let allowed = self.limit.min(other_bytes + largest);
        let capacity = wanted.min(allowed.saturating_sub(other_bytes) / entry_bytes) as u32;
        // With less than this to go on, the run would do little but return to the host.
        if capacity <= now && returned < (now / 16).max(LARGEST_REQUEST) {
            return Err(Error::QueueMemory { needed: other_bytes + wanted * entry_bytes, allowed });
        }
        Ok(capacity.max(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: Growth =
        Growth { initial: 0, limit: 1 << 40, max_allocation: 1 << 40, is_slow: false };

    #[test]
    fn a_pool_grows_only_if_most_of_it_is_in_use() {
        assert_eq!(ROOMY.capacity(1000, 499, 100, 0).unwrap(), 4000);
        assert_eq!(ROOMY.capacity(1000, 500, 100, 0).unwrap(), 1000);
        assert_eq!(
            Growth { limit: 200_000, ..ROOMY }.capacity(1000, 0, 100, 50_000).unwrap(),
            1500
        );
        // A worker that needs more pages at once than these would fail for ever.
        assert_eq!(ROOMY.capacity(24, 14, 100, 0).unwrap(), 96);
    }

    #[test]
    fn the_error_names_the_limit_that_was_met() {
        for (growth, now, expected) in [
            (Growth { limit: 100_007, ..ROOMY }, 1000, 100_007),
            (Growth { max_allocation: 100_000, ..ROOMY }, 1000, 100_007),
            (ROOMY, MAX_POOL_ITEMS, u64::from(MAX_POOL_ITEMS) * 100 + 7),
        ] {
            let result = growth.capacity(now, 0, 100, 7);
            let Err(Error::QueueMemory { needed, allowed }) = result else { panic!("{result:?}") };
            assert!(allowed == expected && needed > allowed, "{needed} and {allowed}");
        }
    }
}
