//! Many buffers as one argument, for a `global T* global*` parameter.

mod members;
mod space;
mod view;

use std::marker::PhantomData;

use bytemuck::Pod;

use self::members::Member;
pub(crate) use self::members::{Members, Slab};
pub use self::view::View;
use crate::{Buffer, Device, Error, Result};

/// Pinned slabs come in multiples of this, so that a growing set seldom needs another build.
const PIN_MULTIPLE: usize = 4;

/// A list of arrays of `T` on a device, each with a length of its own.
///
/// A kernel gets it as `global T* global* arrays`, with [`lengths`](Self::lengths) beside it. Every
/// member is aligned like a buffer of its own, and an empty one is a null pointer.
pub struct BufferSet<T> {
    pub(crate) members: Members,
    element: PhantomData<T>,
}

impl Device {
    /// A set that holds a copy of each of `members`.
    pub fn buffer_set<T: Pod>(&self, members: &[impl AsRef<[T]>]) -> Result<BufferSet<T>> {
        let mut set = self.zero_set(&[])?;
        set.extend(members)?;
        Ok(set)
    }

    /// A set with members of these lengths, whose bytes are all zero.
    pub fn zero_set<T: Pod>(&self, lengths: &[usize]) -> Result<BufferSet<T>> {
        let mut set = BufferSet { members: Members::new(self)?, element: PhantomData };
        let sizes = lengths.iter().map(|&length| length as u128 * size_of::<T>() as u128);
        set.members.extend(&sizes.collect::<Vec<_>>(), None)?;
        Ok(set)
    }
}

impl<T: Pod> BufferSet<T> {
    /// The number of members.
    pub fn len(&self) -> usize {
        self.members.list.len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a member at the end, and returns its index.
    pub fn push(&mut self, contents: &[T]) -> Result<usize> {
        self.extend(&[contents]).map(|()| self.len() - 1)
    }

    /// Adds members at the end, all or none, in far fewer transfers than one for each.
    pub fn extend(&mut self, members: &[impl AsRef<[T]>]) -> Result<()> {
        let contents: Vec<&[u8]> =
            members.iter().map(|member| bytemuck::cast_slice(member.as_ref())).collect();
        let sizes: Vec<_> = contents.iter().map(|bytes| bytes.len() as u128).collect();
        self.members.extend(&sizes, Some(&contents))
    }

    /// Removes a member. The later ones get lower indices; no contents are moved.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        self.get(index).map(|_| self.members.take(index, Vec::remove))
    }

    /// Removes a member, and gives its index to the last one.
    pub fn swap_remove(&mut self, index: usize) -> Result<()> {
        self.get(index).map(|_| self.members.take(index, Vec::swap_remove))
    }

    /// A member as an ordinary buffer, with no copy.
    pub fn member(&self, index: usize) -> Result<View<'_, T>> {
        let member = self.get(index)?;
        Ok(View::new(match self.members.locate(member) {
            Some((slab, offset)) => Buffer::over(slab.memory.region(offset, member.bytes)?),
            None => self.members.device.zeros(0)?,
        }))
    }

    /// Copies a member to the host.
    pub fn read(&self, index: usize) -> Result<Vec<T>> {
        let member = self.get(index)?;
        let mut contents = bytemuck::zeroed_vec(Self::length(member));
        if let Some((slab, offset)) = self.members.locate(member) {
            slab.memory.read(offset, bytemuck::cast_slice_mut(&mut contents))?;
        }
        Ok(contents)
    }

    /// Replaces a member's contents, with as many elements as it has.
    pub fn write(&self, index: usize, contents: &[T]) -> Result<()> {
        let member = self.get(index)?;
        let (given, len) = (contents.len(), Self::length(member));
        if given != len {
            return Err(Error::Size(format!("cannot write {given} elements to a member of {len}")));
        }
        self.members.locate(member).map_or(Ok(()), |(slab, offset)| {
            slab.memory.write(offset, bytemuck::cast_slice(contents))
        })
    }

    /// Copies all members to the host, in far fewer transfers than one for each.
    pub fn read_all(&self) -> Result<Vec<Vec<T>>> {
        let mut all = Vec::with_capacity(self.len());
        self.members.read_all(|bytes| all.push(bytemuck::pod_collect_to_vec(bytes)))?;
        Ok(all)
    }

    /// A buffer with each member's number of elements, as the integer type that the kernel takes.
    pub fn lengths<L: Pod + TryFrom<usize>>(&self) -> Result<View<'_, L>> {
        let lengths = self.each_length().map(narrow).collect::<Result<Vec<L>>>()?;
        self.members.device.buffer(&lengths).map(View::new)
    }

    /// A buffer that cuts the members into tiles of up to `elements` each, so that one range can
    /// cover members of very different lengths evenly. A tile is a `uint2`: the member's index,
    /// and the tile's number within that member.
    pub fn tiles(&self, elements: usize) -> Result<View<'_, [u32; 2]>> {
        if elements == 0 {
            return Err(Error::Size("a tile needs at least 1 element".to_owned()));
        }
        let tiles = self.each_length().enumerate().flat_map(|(member, length)| {
            (0..length.div_ceil(elements)).map(move |tile| Ok([narrow(member)?, narrow(tile)?]))
        });
        self.members.device.buffer(&tiles.collect::<Result<Vec<_>>>()?).map(View::new)
    }

    fn each_length(&self) -> impl Iterator<Item = usize> {
        self.members.list.iter().copied().map(Self::length)
    }

    fn length(member: Member) -> usize {
        member.bytes / size_of::<T>().max(1)
    }

    fn get(&self, index: usize) -> Result<Member> {
        let member = self.members.list.get(index).copied();
        member.ok_or(Error::NoSuchMember { index, members: self.len() })
    }
}

fn narrow<L: TryFrom<usize>>(number: usize) -> Result<L> {
    let name = std::any::type_name::<L>();
    number.try_into().map_err(|_| Error::Size(format!("{number} does not fit the type {name}")))
}

/// The slabs that a launch with these sets must pass as arguments, since a driver need keep no
/// other buffer on the device.
pub(crate) fn pins<'a>(sets: impl IntoIterator<Item = &'a Members>) -> Vec<&'a Slab> {
    let mut pins: Vec<_> = sets.into_iter().flat_map(Members::slabs).collect();
    if let Some(&last) = pins.last() {
        pins.resize(pins.len().next_multiple_of(PIN_MULTIPLE), last);
    }
    pins
}

impl<T> std::fmt::Debug for BufferSet<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "BufferSet<{}>({})", std::any::type_name::<T>(), self.members.list.len())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Compiler, Device, DeviceInfo, Error, Program};

    /// The real limits are gigabytes, and on some runtimes all of the memory.
    #[test]
    fn a_set_may_exceed_the_largest_buffer() {
        let source = "kernel void k(global int* global* arrays) {
            arrays[get_global_id(1)][get_global_id(0)] += get_global_id(1);
        }";
        let (bundle, _) = Compiler::new().bundle_text("k.cl", source).unwrap();
        for real in Device::all().unwrap() {
            let info = DeviceInfo { max_allocation: 1 << 20, ..real.info().clone() };
            let device = Device::new(real.index(), real.0.id, info);
            let mut set = device.buffer_set(&vec![vec![7; 100_000]; 11]).unwrap();
            let slabs: Vec<_> = set.members.slabs().map(|slab| slab.memory.size()).collect();
            assert!(slabs.len() == 6 && slabs.iter().all(|&size| size <= 1 << 20), "{slabs:?}");

            let program = Program::load(&device, &bundle).unwrap();
            program.kernel("k").unwrap().arg(&set).run([2, set.len()]).unwrap();
            for (index, member) in (0..).zip(set.read_all().unwrap()) {
                assert_eq!(member[..3], [7 + index, 7 + index, 7], "{device}");
            }
            assert!(matches!(set.push(&vec![0; 1 << 19]), Err(Error::Limit { .. })));
            (0..11).for_each(|_| set.swap_remove(0).unwrap());
            assert_eq!(set.members.slabs().count(), 0);
        }
    }
}
