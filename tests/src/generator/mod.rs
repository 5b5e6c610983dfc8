//! Random launch programs whose answers do not depend on scheduling.
//!
//! A driver's compiler takes far longer than a run, so consecutive seeds share one module. Its
//! text is an ordinary corpus file, with the model's answers as the expected values.

mod choose;
mod model;
mod print;
mod program;

use std::ops::Range;

use fastrand::Rng;

pub use choose::Feature;

/// The seeds of a module are all in one aligned span of this length. Drivers take disproportionately
/// long over larger modules.
const MODULE_SPAN: u64 = 5;

/// Generated programs under one root kernel.
pub struct Module {
    /// One for each program.
    pub seeds: Range<u64>,
    /// The corpus file.
    pub text: String,
}

/// One program for each seed. A seed gives the same program whichever others are asked for.
pub fn generate(seeds: Range<u64>, without: &[Feature]) -> Vec<Module> {
    let spans = seeds.start / MODULE_SPAN..seeds.end.div_ceil(MODULE_SPAN);
    let module = |span: u64| {
        let first = span * MODULE_SPAN;
        let seeds = seeds.start.max(first)..seeds.end.min(first + MODULE_SPAN);
        // The compiler leaves out what a module does not use, so modules must differ in that.
        let features = Feature::some(&mut Rng::with_seed(!span), without);
        let programs: Vec<_> = seeds.clone().map(|seed| solved(seed, &features)).collect();
        Module { seeds, text: print::module(&programs) }
    };
    spans.map(module).filter(|module| !module.seeds.is_empty()).collect()
}

/// The seed's first program that is small enough for the model.
fn solved(seed: u64, features: &[Feature]) -> (program::Program, model::Answer) {
    let mut rng = Rng::with_seed(seed);
    loop {
        let program = choose::program(seed, &mut rng, features);
        if let Some(answer) = model::solve(&program) {
            return (program, answer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_cover_each_seed_once() {
        let seeds: Vec<_> = generate(7..33, &[]).into_iter().flat_map(|m| m.seeds).collect();
        assert_eq!(seeds, Vec::from_iter(7..33));
    }

    #[test]
    fn a_seed_gives_the_same_program_alone() {
        let alone = generate(13..14, &[]).remove(0).text;
        let program = alone.split("// Seed 13").nth(1).unwrap().split("kernel void").next();
        assert!(generate(10..15, &[])[0].text.contains(program.unwrap()));
    }

    #[test]
    fn events_can_be_left_out() {
        let uses_events =
            |without| generate(0..100, without).iter().any(|m| m.text.contains("clk_event_t"));
        assert!(uses_events(&[]));
        assert!(!uses_events(&[Feature::Events]));
    }
}
