//! Sub-devices.

use std::ptr::null_mut;
use std::sync::LazyLock;

use cl3::device::{CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END};

use super::DeviceId;
use crate::Result;
use crate::cache::Cache;

/// A device's address, and the compute units of each of its parts.
type Partition = (usize, Vec<u32>);

/// Each partition is made once and never released, so that a [`DeviceId`] needs no owner.
static PARTITIONS: LazyLock<Cache<Partition, Vec<DeviceId>>> = LazyLock::new(Cache::default);

impl DeviceId {
    /// One sub-device for each of `units`, with so many compute units.
    pub fn partition(self, units: &[u32]) -> Result<Vec<Self>> {
        let parts = PARTITIONS.get((self.raw().addr(), units.to_vec()), || {
            let mut properties = vec![CL_DEVICE_PARTITION_BY_COUNTS];
            properties.extend(units.iter().map(|&count| count as isize));
            properties.extend([CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0]);
            let mut parts = vec![null_mut(); units.len()];
            let (count, into) = (parts.len() as u32, parts.as_mut_ptr());
            call!(clCreateSubDevices(self.raw(), properties.as_ptr(), count, into, null_mut()))?;
            Ok(parts.into_iter().map(|raw| self.with_device(raw)).collect())
        })?;
        Ok(parts.to_vec())
    }
}
