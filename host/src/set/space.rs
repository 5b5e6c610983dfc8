//! Free room in a set's slabs.

use std::collections::{BTreeMap, BTreeSet};

/// A place in one of the slabs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub slab: usize,
    pub offset: usize,
}

/// Best fit, with neighbouring gaps joined. Each operation takes logarithmic time.
#[derive(Default)]
pub(super) struct Space {
    by_place: BTreeMap<Place, usize>,
    by_size: BTreeSet<(usize, Place)>,
}

impl Place {
    fn after(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

impl Space {
    pub fn take(&mut self, bytes: usize) -> Option<Place> {
        let &(size, place) = self.by_size.range((bytes, Place::default())..).next()?;
        self.remove(place);
        if size > bytes {
            self.insert(place.after(bytes), size - bytes);
        }
        Some(place)
    }

    /// Returns the size of the gap that these bytes are now part of.
    pub fn give(&mut self, mut place: Place, mut bytes: usize) -> usize {
        bytes += self.remove(place.after(bytes));
        if let Some((&before, &size)) = self.by_place.range(..place).next_back()
            && before.after(size) == place
        {
            (place, bytes) = (before, bytes + self.remove(before));
        }
        self.insert(place, bytes);
        bytes
    }

    /// Forgets the gap that starts at `place`, if there is one, and returns its size.
    pub fn remove(&mut self, place: Place) -> usize {
        let size = self.by_place.remove(&place).unwrap_or(0);
        self.by_size.remove(&(size, place));
        size
    }

    fn insert(&mut self, place: Place, bytes: usize) {
        self.by_place.insert(place, bytes);
        self.by_size.insert((bytes, place));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_reused_by_best_fit_and_joined_within_a_slab_only() {
        let at = |slab, offset| Place { slab, offset };
        let mut space = Space::default();
        space.give(at(0, 0), 100);
        space.give(at(1, 0), 30);
        let taken = [20, 40, 40, 10, 20].map(|bytes| space.take(bytes).unwrap());
        assert_eq!(taken, [at(1, 0), at(0, 0), at(0, 40), at(1, 20), at(0, 80)]);
        assert_eq!(space.take(1), None);
        let returned = [(0, 20), (4, 20), (1, 40), (2, 40)];
        assert_eq!(returned.map(|(i, bytes)| space.give(taken[i], bytes)), [20, 20, 40, 100]);
        assert_eq!((space.take(101), space.take(100)), (None, Some(at(0, 0))));
    }
}
