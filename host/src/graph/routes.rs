//! Spreads a block's launches over a few in-order queues, so that independent ones overlap.

use super::hazards::{Accesses, predecessors};

pub(super) const LANES: usize = 4;

/// Where one launch goes, in every turn of its block.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Route {
    pub lane: usize,
    /// The positions of launches in other lanes that it waits for. One that comes later in the
    /// block is that of the turn before.
    pub waits: Vec<usize>,
    /// Whether another launch waits for it.
    pub is_awaited: bool,
}

pub(super) fn routes(launches: &[Accesses]) -> Vec<Route> {
    // The second turn shows what a launch needs of the turn before.
    let (count, all) = (launches.len(), predecessors(launches.iter().chain(launches).copied()));
    let mut routes =
        Vec::from_iter(lanes(&all[..count]).map(|lane| Route { lane, ..Route::default() }));
    // For each lane, the last launch of each other lane that it has waited for.
    let mut seen = [[None; LANES]; LANES];
    for (position, earlier) in all[count..].iter().enumerate() {
        let lane = routes[position].lane;
        for other in (0..LANES).filter(|&other| other != lane) {
            let last = earlier.iter().copied().filter(|at| routes[at % count].lane == other).max();
            if let Some(at) = last.filter(|_| last > seen[lane][other]) {
                seen[lane][other] = last;
                routes[position].waits.push(at % count);
                routes[at % count].is_awaited = true;
            }
        }
    }
    routes
}

/// A launch hands its lane on to one successor, so a chain stays in one lane and needs no event.
/// Any other launch takes the lane that has been left alone for longest.
fn lanes(predecessors: &[Vec<usize>]) -> impl Iterator<Item = usize> {
    let (mut to_hand_on, mut last_use) = (vec![None; predecessors.len()], [None; LANES]);
    predecessors.iter().enumerate().map(move |(position, earlier)| {
        let giver = earlier.iter().filter_map(|&at| Some((to_hand_on[at]?, at))).min();
        let inherited = giver.and_then(|(_, at)| to_hand_on[at].take());
        let lane = inherited.or((0..LANES).min_by_key(|&lane| last_use[lane])).unwrap_or(0);
        (to_hand_on[position], last_use[lane]) = (Some(lane), Some(position));
        lane
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::hazards::{Access, Resource};
    use super::*;

    fn copy(from: usize, to: usize) -> Option<Vec<Access>> {
        let access =
            |buffer, writes| Access { resource: Resource::Buffer(buffer), bytes: 0..8, writes };
        Some(vec![access(from, false), access(to, true)])
    }

    fn routes_of(launches: &[Option<Vec<Access>>]) -> Vec<Route> {
        routes(&Vec::from_iter(launches.iter().map(Option::as_deref)))
    }

    #[test]
    fn only_edges_between_lanes_have_events() {
        let shape = |launches: &[_]| {
            Vec::from_iter(routes_of(launches).into_iter().map(|route| (route.lane, route.waits)))
        };
        let chain = [copy(0, 1), copy(1, 2), None, copy(2, 0)];
        assert_eq!(shape(&chain), vec![(0, vec![]); 4]);
        let two_chains = [copy(0, 1), copy(2, 3), copy(1, 0), copy(3, 2)];
        assert_eq!(shape(&two_chains), [0, 1, 0, 1].map(|lane| (lane, vec![])));
        let fork_and_join = [copy(0, 1), copy(1, 2), copy(1, 3), copy(3, 2)];
        assert_eq!(shape(&fork_and_join), [(0, vec![2]), (0, vec![]), (1, vec![0]), (0, vec![2])]);
    }

    #[test]
    fn conflicting_launches_are_ordered_within_and_between_turns() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let (count, buffers) = (random.usize(1..14), random.usize(2..12));
            let launch = |_| {
                let mut accesses = copy(random.usize(..buffers), random.usize(..buffers))?;
                accesses[1].bytes = random.usize(..4)..random.usize(4..9);
                (random.u8(..12) != 0).then_some(accesses)
            };
            let launches = Vec::from_iter((0..count).map(launch));
            let routes = routes_of(&launches);
            // For each launch of three turns, all that have ended before it starts.
            let mut ended: Vec<BTreeSet<usize>> = Vec::new();
            for at in 0..3 * count {
                let Route { lane, waits, .. } = &routes[at % count];
                assert!(waits.iter().all(|&wait| routes[wait].is_awaited));
                let is_before = |other: &usize| {
                    routes[other % count].lane == *lane || waits.contains(&(other % count))
                };
                let before = (0..at).filter(is_before);
                ended.push(before.flat_map(|b| ended[b].iter().copied().chain([b])).collect());
                for other in 0..at {
                    let pair = [other, at].map(|at| launches[at % count].as_deref());
                    let conflicts = !predecessors(pair)[1].is_empty();
                    assert!(!conflicts || ended[at].contains(&other), "{launches:?} {routes:?}");
                }
            }
        }
    }
}
