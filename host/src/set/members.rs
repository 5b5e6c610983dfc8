//! The untyped side of a set: members packed into a few large buffers, the slabs.

use std::sync::{Arc, OnceLock};

use super::space::{Place, Space};
use crate::cl::{Context, Memory};
use crate::{Device, Error, Result, fallback};

/// The alignment of `double16`, the widest type.
const LEAST_ALIGNMENT: usize = 128;
const SMALLEST_SLAB: usize = 1 << 20;
/// Neighbouring members travel together, in transfers of up to this size.
const TRANSFER_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct Slab {
    pub memory: Memory,
    /// Where kernels see it.
    pub address: u64,
}

/// An empty member has no place.
#[derive(Clone, Copy)]
pub(super) struct Member {
    place: Option<Place>,
    pub bytes: usize,
}

pub(crate) struct Members {
    pub(super) device: Device,
    pub(super) list: Vec<Member>,
    pub context: Arc<Context>,
    /// A slab is released when its last member goes.
    slabs: Vec<Option<Slab>>,
    space: Space,
    /// Also right for a sub-buffer, so that a member can be passed alone.
    alignment: usize,
    /// The members' addresses, made by the first launch after a change.
    table: OnceLock<Memory>,
}

impl Members {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let (list, slabs, space, table) = Default::default();
        let alignment = device.info().buffer_alignment.max(LEAST_ALIGNMENT);
        let (context, device) = (device.context()?, device.clone());
        Ok(Self { device, list, context, slabs, space, alignment, table })
    }

    pub fn slabs(&self) -> impl Iterator<Item = &Slab> {
        self.slabs.iter().flatten()
    }

    /// The buffer that a kernel gets for the set.
    pub fn table(&self) -> Result<&Memory> {
        if let Some(table) = self.table.get() {
            return Ok(table);
        }
        let address = |(slab, offset): (&Slab, usize)| slab.address + offset as u64;
        let addresses = self.list.iter().map(|&member| self.locate(member).map_or(0, address));
        let table = self.device.buffer(&addresses.collect::<Vec<u64>>())?.memory;
        Ok(self.table.get_or_init(|| table))
    }

    pub(super) fn locate(&self, member: Member) -> Option<(&Slab, usize)> {
        member.place.and_then(|place| Some((self.slabs[place.slab].as_ref()?, place.offset)))
    }

    /// Adds members of these sizes, all or none. No contents means zeros.
    pub(super) fn extend(&mut self, sizes: &[u128], contents: Option<&[&[u8]]>) -> Result<()> {
        let old = self.list.len();
        let result = self.allocate(sizes).and_then(|()| self.fill(old, contents));
        while result.is_err() && self.list.len() > old {
            self.take(self.list.len() - 1, Vec::swap_remove);
        }
        result
    }

    /// Removes a member from the list with `remove`, and frees its room.
    pub(super) fn take(&mut self, index: usize, remove: fn(&mut Vec<Member>, usize) -> Member) {
        self.table.take();
        let Member { place: Some(place), bytes } = remove(&mut self.list, index) else { return };
        let gap = self.space.give(place, bytes.next_multiple_of(self.alignment));
        if self.slabs[place.slab].take_if(|slab| slab.memory.size() == gap).is_some() {
            self.space.remove(Place { offset: 0, ..place });
        }
    }

    /// Passes the contents of every member to `each`, in order.
    pub(super) fn read_all(&self, mut each: impl FnMut(&[u8])) -> Result<()> {
        let mut bytes = Vec::new();
        for run in self.runs(0) {
            bytes.resize(self.span(run), 0);
            if let Some((slab, start)) = self.locate(run[0]) {
                slab.memory.read(start, &mut bytes)?;
            }
            run.iter().fold(0, |start, member| {
                each(&bytes[start..][..member.bytes]);
                start + member.bytes.next_multiple_of(self.alignment)
            });
        }
        Ok(())
    }

    fn allocate(&mut self, sizes: &[u128]) -> Result<()> {
        self.table.take();
        let (info, alignment) = (self.device.info(), self.alignment);
        let largest = info.max_allocation as usize / alignment * alignment;
        let room = |size: u128| size.next_multiple_of(alignment as u128);
        let all = sizes.iter().fold(0_u128, |sum, &size| sum.saturating_add(room(size)));
        for (what, asked, allowed) in [
            ("a member's size in bytes", sizes.iter().copied().max().unwrap_or(0), largest as u64),
            ("the size of the new members in bytes", all, info.global_memory),
        ] {
            if asked > allowed.into() {
                return Err(Error::Limit { what, asked, allowed });
            }
        }
        // Slabs double, so that single additions make few of them, but never waste much.
        let growth = self.slabs().map(|slab| slab.memory.size()).sum::<usize>();
        let growth = growth.min(info.global_memory as usize / 16).max(SMALLEST_SLAB);
        for (index, &size) in sizes.iter().enumerate() {
            // As many of the next members as fit, since room that none of them fits is wasted.
            let wanted = || {
                let ends = sizes[index..].iter().scan(0, |end, &size| {
                    *end += room(size) as usize;
                    Some(*end)
                });
                ends.take_while(|&end| end <= largest).last().unwrap_or(largest)
            };
            let place = match room(size) as usize {
                0 => None,
                bytes => loop {
                    match self.space.take(bytes) {
                        None => self.add_slab(wanted().max(growth).min(largest))?,
                        found => break found,
                    }
                },
            };
            self.list.push(Member { place, bytes: size as usize });
        }
        Ok(())
    }

    fn add_slab(&mut self, bytes: usize) -> Result<()> {
        let memory = Memory::new(&self.context, bytes.next_multiple_of(self.alignment))?;
        let address = fallback::address(&self.device, &memory)?;
        let slab = self.slabs.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slabs.push(None);
            self.slabs.len() - 1
        });
        self.space.give(Place { slab, offset: 0 }, memory.size());
        self.slabs[slab] = Some(Slab { memory, address });
        Ok(())
    }

    fn fill(&self, first: usize, mut contents: Option<&[&[u8]]>) -> Result<()> {
        let mut packed = Vec::new();
        for run in self.runs(first) {
            let given = contents.as_mut().and_then(|contents| contents.split_off(..run.len()));
            let Some((Slab { memory, .. }, start)) = self.locate(run[0]) else { continue };
            match given {
                None => memory.clear(start..start + self.span(run).next_multiple_of(16))?,
                Some([only]) => memory.write(start, only)?,
                Some(several) => {
                    packed.clear();
                    for bytes in several {
                        packed.resize(packed.len().next_multiple_of(self.alignment), 0);
                        packed.extend_from_slice(bytes);
                    }
                    memory.write(start, &packed)?;
                }
            }
        }
        Ok(())
    }

    /// The members from `first` on, in runs that lie side by side and fit one transfer.
    fn runs(&self, first: usize) -> impl Iterator<Item = &[Member]> {
        self.list[first..].chunk_by(|a, b| {
            a.place.zip(b.place).is_some_and(|(at, next)| {
                let end = at.offset + a.bytes.next_multiple_of(self.alignment);
                next == Place { offset: end, ..at }
                    && at.offset / TRANSFER_BYTES == (end + b.bytes) / TRANSFER_BYTES
            })
        })
    }

    /// The bytes from the start of a run to the end of its last member.
    fn span(&self, run: &[Member]) -> usize {
        run.iter().fold(0, |end: usize, member| end.next_multiple_of(self.alignment) + member.bytes)
    }
}
