//! Turns loops into blocks of launches.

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
}
