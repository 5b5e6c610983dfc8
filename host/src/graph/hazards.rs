//! Which launches must wait for which.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Resource {
    /// By its identity.
    Buffer(usize),
    /// Whatever made the caller order these two nodes. Both are taken to write it.
    Order(usize, usize),
}

/// A part of a resource that a launch reads or writes.
#[derive(Clone, Debug)]
pub(super) struct Access {
    pub resource: Resource,
    pub bytes: Range<usize>,
    pub writes: bool,
}

/// All that a launch touches; none if it may touch anything.
pub(super) type Accesses<'a> = Option<&'a [Access]>;

/// The bytes of one resource that launches have touched, with the launches' positions.
#[derive(Default)]
struct History<'a> {
    reads: Vec<(&'a Range<usize>, usize)>,
    writes: Vec<(&'a Range<usize>, usize)>,
}

impl<'a> History<'a> {
    /// Notes `access`, and adds the launches that it conflicts with to `earlier`.
    fn note(&mut self, access: &'a Access, position: usize, earlier: &mut Vec<usize>) {
        let Access { bytes: new, writes, .. } = access;
        for known in [&mut self.writes].into_iter().chain(writes.then_some(&mut self.reads)) {
            let overlapping =
                known.iter().filter(|(old, _)| old.start < new.end && new.start < old.end);
            earlier.extend(overlapping.map(|&(_, other)| other).filter(|&other| other != position));
            // From now on a write stands for all that it covers.
            known.retain(|(old, _)| !(*writes && new.start <= old.start && old.end <= new.end));
        }
        if *writes { &mut self.writes } else { &mut self.reads }.push((new, position));
    }
}

/// For each launch, the positions of earlier ones that it waits for. It waits for all others that
/// it conflicts with through those.
pub(super) fn predecessors<'a>(
    launches: impl IntoIterator<Item = Accesses<'a>>,
) -> Vec<Vec<usize>> {
    let (mut histories, mut barrier) = (HashMap::<Resource, History>::new(), None);
    let each = launches.into_iter().enumerate().map(|(position, accesses)| {
        let Some(accesses) = accesses else {
            histories.clear();
            return (barrier.replace(position).unwrap_or(0)..position).collect();
        };
        let mut earlier = Vec::from_iter(barrier);
        for access in accesses {
            histories.entry(access.resource).or_default().note(access, position, &mut earlier);
        }
        earlier
    });
    each.collect()
}

/// The positions of the launches, in waves. Each is in the first wave after all that it waits for.
pub(super) fn waves<'a>(launches: impl IntoIterator<Item = Accesses<'a>>) -> Vec<Vec<usize>> {
    let (mut waves, mut wave_of) = (Vec::<Vec<usize>>::new(), Vec::<usize>::new());
    for (position, earlier) in predecessors(launches).into_iter().enumerate() {
        let wave = earlier.into_iter().map(|other| wave_of[other] + 1).max().unwrap_or(0);
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(position);
        wave_of.push(wave);
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_waits_only_for_what_it_conflicts_with() {
        let access =
            |buffer, bytes, writes| Access { resource: Resource::Buffer(buffer), bytes, writes };
        let (read, write) =
            (|buffer| access(buffer, 0..8, false), |buffer| access(buffer, 0..8, true));
        let launches = [
            Some(vec![write(0)]),
            Some(vec![read(0), write(1)]),
            Some(vec![read(0)]),
            Some(vec![write(0)]),
            Some(vec![access(0, 8..16, true)]),
            Some(vec![read(1), write(1)]),
            None,
            Some(vec![write(3)]),
        ];
        let waves = waves(launches.iter().map(Option::as_deref));
        assert_eq!(waves, [vec![0, 4], vec![1, 2], vec![3, 5], vec![6], vec![7]]);
    }
}
