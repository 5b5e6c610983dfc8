//! Failing each call that a piece of work makes, in turn.

use std::collections::BTreeSet;
use std::fmt::Debug;

use crate::{Effect, Fault, Target, state};

/// Repeats `work` with a fault at a new call site each time, until none is left. `after` gets
/// each error, with the device back. Returns the functions that were struck.
///
/// `work` must check its own result, since it may succeed in spite of a fault.
pub fn sweep<E: Debug>(
    effect: Effect,
    mut work: impl FnMut() -> Result<(), E>,
    mut after: impl FnMut(E),
) -> BTreeSet<&'static str> {
    let mut functions = BTreeSet::new();
    state().sites.clear();
    loop {
        state().set_fault(Some(Fault(Target::NewSite, effect)));
        let outcome = work();
        let struck = state().set_fault(None);
        // A test that fails shows this.
        println!("{effect:?} {struck:?}: {outcome:?}");
        if struck.is_empty() {
            outcome.expect("it failed without a fault");
            return functions;
        }
        functions.extend(struck);
        outcome.unwrap_or_else(&mut after);
    }
}
