//! Turns loops into blocks of launches, and sorts each block into waves of independent ones.

use std::collections::HashMap;

use super::node::Access;

/// The most launches in a block. An inner loop of a quarter of that is written out among the others.
const BLOCK_LAUNCHES: usize = 4096;

/// What was recorded.
pub(super) enum Entry {
    Node(usize),
    Loop { count: u64, body: Vec<Entry> },
}

/// What is run. A `B` is a block: launches with no loop among them.
#[derive(Debug, PartialEq)]
pub(super) enum Item<B> {
    Block { repeats: u64, block: B },
    Loop { count: u64, body: Vec<Item<B>> },
}

/// The nodes of `entries` in the order in which they run, unless they are more than `room`.
fn written_out(entries: &[Entry], room: usize) -> Option<Vec<usize>> {
    let mut nodes = Vec::new();
    for entry in entries {
        match entry {
            Entry::Node(node) => nodes.push(*node),
            Entry::Loop { count: 0, .. } => {}
            Entry::Loop { count, body } => {
                let count = usize::try_from(*count).ok()?;
                nodes.extend(written_out(body, (room - nodes.len()) / count)?.repeat(count));
            }
        }
        if nodes.len() > room {
            return None;
        }
    }
    Some(nodes)
}

/// `entries` as items. `block` makes a block of a list of nodes.
pub(super) fn items<B>(entries: &[Entry], block: &mut impl FnMut(&[usize]) -> B) -> Vec<Item<B>> {
    let (mut items, mut straight) = (Vec::new(), Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        // A loop that stands alone is better repeated than written out.
        let room = if entries.len() == 1 { 1 } else { BLOCK_LAUNCHES / 4 };
        let nodes = written_out(std::slice::from_ref(entry), room);
        straight.extend(nodes.iter().flatten());
        if nodes.is_none() || position + 1 == entries.len() {
            let once = |nodes| Item::Block { repeats: 1, block: block(nodes) };
            items.extend(std::mem::take(&mut straight).chunks(BLOCK_LAUNCHES).map(once));
        }
        if let (None, &Entry::Loop { count, ref body }) = (nodes, entry) {
            items.push(match written_out(body, BLOCK_LAUNCHES) {
                Some(nodes) => Item::Block { repeats: count, block: block(&nodes) },
                None => Item::Loop { count, body: self::items(body, block) },
            });
        }
    }
    items
}

/// What one launch of a block waits for.
pub(super) struct Needs<'a> {
    pub node: usize,
    pub accesses: Option<&'a [Access]>,
    pub after: &'a [usize],
}

/// The nodes in waves. Each is in the first wave after all that it conflicts with.
pub(super) fn waves<'a>(launches: impl IntoIterator<Item = Needs<'a>>) -> Vec<Vec<usize>> {
    let mut waves: Vec<Vec<usize>> = Vec::new();
    // For each access and each node, the first wave that comes after all of them so far.
    let mut touched: HashMap<usize, Vec<(&Access, usize)>> = HashMap::new();
    let (mut ended, mut floor) = (HashMap::new(), 0);
    for Needs { node, accesses, after } in launches {
        let conflicts = accesses.into_iter().flatten().flat_map(|new| {
            let earlier = touched.get(&new.buffer).into_iter().flatten();
            earlier.filter(move |(old, _)| old.conflicts_with(new)).map(|&(_, next)| next)
        });
        let told = after.iter().filter_map(|earlier| ended.get(earlier).copied());
        let wave = accesses.map_or(waves.len(), |_| conflicts.chain(told).fold(floor, usize::max));
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(node);
        let next = ended.entry(node).or_default();
        *next = (wave + 1).max(*next);
        floor = if accesses.is_none() { wave + 1 } else { floor };
        for new in accesses.into_iter().flatten() {
            let known = touched.entry(new.buffer).or_default();
            match known
                .iter_mut()
                .find(|(old, _)| (&old.bytes, old.writes) == (&new.bytes, new.writes))
            {
                Some((_, next)) => *next = (wave + 1).max(*next),
                None => known.push((new, wave + 1)),
            }
        }
    }
    waves
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        let overlap = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        overlap && (self.writes || other.writes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(entries: &[Entry]) -> Vec<Item<usize>> {
        items(entries, &mut <[usize]>::len)
    }

    fn looped(count: u64, body: impl Into<Vec<Entry>>) -> Entry {
        Entry::Loop { count, body: body.into() }
    }

    #[test]
    fn short_inner_loops_are_written_out_and_long_ones_stay() {
        let block = |repeats, block| Item::Block { repeats, block };
        let solver =
            |turns| looped(1000, [Entry::Node(0), looped(turns, [Entry::Node(1), Entry::Node(2)])]);
        assert_eq!(shape(&[solver(10)]), [block(1000, 21)]);
        let body = vec![block(1, 1), block(u64::MAX, 2)];
        assert_eq!(shape(&[solver(u64::MAX)]), [Item::Loop { count: 1000, body }]);
        assert_eq!(shape(&[looped(0, [Entry::Node(0)]), looped(u64::MAX, [])]), []);
        let straight: Vec<_> = (0..5000).map(Entry::Node).collect();
        assert_eq!(shape(&straight), [block(1, 4096), block(1, 904)]);
    }

    #[test]
    fn a_launch_waits_only_for_what_it_conflicts_with() {
        let access = |buffer, bytes, writes| Access { buffer, bytes, writes };
        let (read, write) =
            (|buffer| access(buffer, 0..8, false), |buffer| access(buffer, 0..8, true));
        let launches = [
            (Some(vec![write(0)]), vec![]),
            (Some(vec![read(0), write(1)]), vec![]),
            (Some(vec![read(0)]), vec![]),
            (Some(vec![write(0)]), vec![]),
            (Some(vec![access(0, 8..16, true)]), vec![]),
            (Some(vec![write(2)]), vec![1]),
            (None, vec![]),
            (Some(vec![write(3)]), vec![]),
        ];
        let needs = launches.iter().enumerate().map(|(node, (accesses, after))| Needs {
            node,
            accesses: accesses.as_deref(),
            after,
        });
        assert_eq!(waves(needs), [vec![0, 4], vec![1, 2], vec![3, 5], vec![6], vec![7]]);
    }
}
