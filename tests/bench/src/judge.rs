//! Turns times into figures, and holds them against the goals.

use crate::results::{Target, Timing, Verdict};
use crate::row::{BATCHED, Goal, Limit, Peer};
use crate::units::{bytes, ratio, time};

/// Growth counts as linear up to this much more time per unit of work.
const LINEAR: f64 = 1.25;

/// A verdict for the first of `ours`, and for each other one that has a goal.
pub fn beside(
    peer: Peer,
    goals: &[Goal],
    theirs: f64,
    ours: &[(&str, Option<f64>)],
) -> Vec<Verdict> {
    let verdict = |(index, &(contender, seconds)): (usize, &(&str, Option<f64>))| {
        let applies = |goal: &&Goal| match goal {
            Goal::BatchedFaster(_) => contender == BATCHED,
            _ => index == 0,
        };
        let goals: Vec<_> = goals.iter().filter(applies).copied().collect();
        let seconds = seconds.filter(|_| index == 0 || !goals.is_empty())?;
        let path = (index > 0).then(|| contender.to_owned());
        Some(Verdict { path, ..compare(peer, &goals, theirs, seconds) })
    };
    ours.iter().enumerate().filter_map(verdict).collect()
}

fn compare(peer: Peer, goals: &[Goal], theirs: f64, ours: f64) -> Verdict {
    let work = if let Peer::Smaller(_, work) = peer { Some(work) } else { None };
    let speed_up = theirs * work.unwrap_or(1.0) / ours;
    let figure = match goals.first() {
        Some(Goal::Within(_)) => format!("{:+.1}%", (ours / theirs - 1.0) * 100.0),
        Some(Goal::Adds(_)) => {
            format!("{}{}", if ours < theirs { '-' } else { '+' }, time((ours - theirs).abs()))
        }
        _ if work.is_some() => format!("{} the time per unit", ratio(1.0 / speed_up)),
        _ => ratio(speed_up),
    };
    let target = |&goal: &Goal| {
        let (text, least) = match goal {
            Goal::Faster(times) | Goal::BatchedFaster(times) => (format!("{times}x"), times),
            Goal::Within(percent) => (format!("+{percent}%"), 100.0 / (100.0 + percent)),
            Goal::Adds(seconds) => (format!("+{}", time(seconds)), theirs / (theirs + seconds)),
            Goal::Linear => (format!("{LINEAR}x"), 1.0 / LINEAR),
        };
        Target { text, speed_up: Some(least), is_met: speed_up >= least }
    };
    let speed_up = work.is_none().then_some(speed_up);
    Verdict { path: None, figure, speed_up, targets: goals.iter().map(target).collect() }
}

pub fn within(limit: Limit, timing: &Timing) -> Verdict {
    let (figure, text, is_met) = match limit {
        Limit::Seconds(most) => (String::new(), time(most), timing.seconds < most),
        Limit::QueueBytes(most) => {
            let used = timing.count("peak_queue_bytes");
            let figure = format!("queue {}", used.map_or("unknown".into(), bytes));
            (figure, bytes(most), used.is_some_and(|used| used <= most))
        }
    };
    let targets = vec![Target { text, speed_up: None, is_met }];
    Verdict { path: None, figure, speed_up: None, targets }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::Goal::*;
    use crate::table::verdicts;

    fn judged(peer: Peer, goals: &[Goal], theirs: f64) -> [String; 2] {
        verdicts(&beside(peer, goals, theirs, &[("persistent", Some(1e-3)), (BATCHED, Some(4e-3))]))
    }

    #[test]
    fn each_goal_judges_its_own_path() {
        let goals = [Faster(5.0), Faster(10.0), BatchedFaster(2.0)];
        assert_eq!(
            judged(Peer::Native, &goals, 7.5e-3),
            ["7.50x; batched 1.88x", "5x met, 10x MISSED; batched 2x MISSED"]
        );
        assert_eq!(judged(Peer::Native, &[], 0.5e-3), ["0.500x", ""]);
    }

    #[test]
    fn overheads_and_growth_have_their_own_units() {
        let peer = Peer::Contender("opencl");
        assert_eq!(judged(peer, &[Within(10.0)], 0.95e-3), ["+5.3%", "+10% met"]);
        assert_eq!(judged(peer, &[Adds(15e-6)], 0.98e-3), ["+20.0 us", "+15.0 us MISSED"]);
        assert_eq!(
            judged(Peer::Smaller("tree:1", 10.0), &[Linear], 0.05e-3),
            ["2.00x the time per unit", "1.25x MISSED"]
        );
    }

    #[test]
    fn an_unknown_queue_size_meets_no_limit() {
        let is_met = |bytes: Option<u64>| {
            let reported = serde_json::json!({ "seconds": 1, "peak_queue_bytes": bytes });
            let timing = serde_json::from_value(reported).unwrap();
            within(Limit::QueueBytes(100), &timing).targets[0].is_met
        };
        assert_eq!([Some(100), Some(101), None].map(is_met), [true, false, false]);
    }
}
