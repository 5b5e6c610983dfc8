//! The pace on a simulated device and clock.

use std::iter::repeat_n;

use super::*;

const LOOK: Duration = Duration::from_micros(40);
const LAUNCH: Duration = Duration::from_micros(10);
const PROMISED: Duration = Duration::from_millis(100);

/// So many rounds of so many microseconds each, with a launch's end after every so many.
#[derive(Clone, Copy)]
struct Phase(usize, u64, usize);

const NEVER: usize = usize::MAX;

/// One kernel on one device, from run to run.
#[derive(Clone, Copy, Default)]
struct Simulated {
    is_bounded: bool,
    has_alarm: bool,
    expected: Option<u32>,
    experience: Experience,
}

fn both_paths() -> [Simulated; 2] {
    [None, Some(1)].map(|expected| Simulated { is_bounded: true, expected, ..Default::default() })
}

impl Simulated {
    /// The length of each slice.
    fn run(&mut self, phases: &[Phase]) -> Vec<Duration> {
        let is_batched = self.expected.is_some();
        let mut work = phases
            .iter()
            .flat_map(|&Phase(rounds, micros, period)| {
                let hands_over = move |round: usize| is_batched && round.is_multiple_of(period);
                repeat_n(Duration::from_micros(micros), rounds).zip((1..).map(hands_over))
            })
            .peekable();
        let mut pace = Pace::new(self.expected);
        if self.is_bounded {
            pace = pace.bounded(self.experience);
        }
        let (mut slices, mut queued, mut needed) = (Vec::new(), 0, 0);
        while work.peek().is_some() {
            let portion = pace.next(queued);
            let mut seen = Observed { took: LOOK, rounds: 0, ran_out_of_budget: false };
            for _ in 0..portion.launches {
                seen.took += LAUNCH;
                needed += u32::from(work.peek().is_some());
                for (round, (time, hands_over)) in (1..).zip(&mut work) {
                    (seen.took, seen.rounds) = (seen.took + time, seen.rounds + 1);
                    let is_out = round == portion.budget || (self.has_alarm && seen.took >= ALARM);
                    seen.ran_out_of_budget |= is_out;
                    if is_out || hands_over {
                        break;
                    }
                }
            }
            queued += portion.launches;
            pace.adapt(portion, &seen);
            slices.push(seen.took);
        }
        self.expected = self.expected.and(Some(needed));
        self.experience = pace.experience().unwrap_or_default();
        slices
    }

    /// Neither a first run nor a later one has a slice that is too long, as it would without bounds.
    fn keeps_the_promise(mut self, phases: &[Phase]) {
        let unbounded = Self { is_bounded: false, ..self }.run(phases);
        assert!(unbounded.into_iter().any(|slice| slice > PROMISED));
        for run in 0..3 {
            let longest = self.run(phases).into_iter().max().unwrap();
            assert!(longest <= PROMISED, "run {run}, {:?}: {longest:?}", self.expected);
        }
    }
}

#[test]
fn heavy_rounds_from_the_start_get_short_slices() {
    for kernel in both_paths() {
        kernel.keeps_the_promise(&[Phase(1, 1, NEVER), Phase(1000, 20_000, NEVER)]);
    }
}

#[test]
fn rounds_may_keep_getting_longer() {
    let tripling = (0..9).map(|step| 3_u64.pow(step));
    let phases = tripling.map(|micros| Phase((200_000 / micros) as usize, micros, NEVER));
    let phases: Vec<_> = phases.collect();
    for mut kernel in both_paths() {
        assert!(kernel.run(&phases).into_iter().all(|slice| slice <= PROMISED));
    }
}

#[test]
fn launches_that_were_queued_for_hand_overs_cannot_all_run_long() {
    let phases = [Phase(50_000, 10, NEVER), Phase(20_000, 10, 2), Phase(200_000, 10, NEVER)];
    both_paths()[1].keeps_the_promise(&phases);
}

#[test]
fn after_a_leap_in_the_length_of_rounds_the_alarm_is_needed_only_at_first() {
    for mut kernel in both_paths() {
        kernel.has_alarm = true;
        let slices = kernel.run(&[Phase(300_000, 1, NEVER), Phase(1000, 5000, NEVER)]);
        assert!(slices.iter().all(|&slice| slice <= PROMISED), "{slices:?}");
        let alarms = slices.iter().filter(|&&slice| slice >= ALARM).count();
        assert!((1..=2).contains(&alarms), "{alarms}");
    }
}

#[test]
fn short_slices_cost_under_two_percent() {
    for phase in [
        Phase(100_000, 1, NEVER),
        Phase(100_000, 1, 8),
        Phase(100_000, 1, 300),
        Phase(10_000, 20, 1),
        Phase(1000, 1000, 8),
    ] {
        for mut bounded in both_paths() {
            let mut free = Simulated { is_bounded: false, ..bounded };
            for run in 0..3 {
                let [bounded, free] =
                    [&mut bounded, &mut free].map(|kernel| kernel.run(&[phase]).into_iter().sum());
                let cost = Duration::div_duration_f64(bounded, free) - 1.0;
                assert!(cost < 0.02, "run {run} of {} x {} us: {cost}", phase.0, phase.1);
            }
        }
    }
}

#[test]
fn brief_launches_at_the_start_do_not_get_the_later_ones_cut_short() {
    let mut kernel = both_paths()[1];
    for run in 0..3 {
        kernel.run(&[Phase(4, 200, 1), Phase(400, 200, 40)]);
        assert!(kernel.expected < Some(2 * (4 + 10)), "run {run}: {:?}", kernel.expected);
    }
}

#[test]
fn a_short_warm_run_needs_one_look() {
    for kernel in both_paths() {
        for is_bounded in [false, true] {
            let mut kernel = Simulated { is_bounded, ..kernel };
            let looks = [(); 3].map(|()| kernel.run(&[Phase(200, 1, 8)]).len());
            assert_eq!(looks[1..], [1, 1], "bounded: {is_bounded}");
        }
    }
}
