//! The results as plain text, and the cells that the Markdown shares with it.

use crate::results::{Entry, RowResult, Timing, Verdict};
use crate::units::{bytes, time};

pub const HEADINGS: [&str; 4] = ["Contender", "Time", "clspawn beside it", "Target"];

pub fn print_heading(hardware: &str) {
    println!("\n{hardware}");
    print_line(HEADINGS.map(String::from), "");
}

pub fn print_row(row: &RowResult) {
    println!("{} ({})", row.name, row.subject);
    for entry in &row.entries {
        print_line(cells(entry), &entry.timing.as_ref().map_or_else(String::clone, counts));
    }
}

fn print_line([contender, time, figures, targets]: [String; 4], note: &str) {
    let rest = if figures.is_empty() && targets.is_empty() {
        note.to_owned()
    } else {
        format!("{figures:<24} {targets:<24} {note}")
    };
    println!("{}", format!("  {contender:<34} {time:>8}  {rest}").trim_end());
}

/// One for each of the [`HEADINGS`].
pub fn cells(entry: &Entry) -> [String; 4] {
    let Ok(timing) = &entry.timing else {
        return [entry.contender.clone(), "failed".into(), String::new(), String::new()];
    };
    let mut contender = entry.contender.clone();
    if let Some(cutoff) = timing.cutoff {
        contender += &format!(", cutoff {cutoff}");
    }
    if let Some(seconds) = timing.process_seconds {
        contender += &format!(" (process: {})", time(seconds));
    }
    let [figures, targets] = verdicts(&entry.verdicts);
    [contender, time(timing.seconds), figures, targets]
}

/// The figures, and the targets with what became of them.
pub fn verdicts(verdicts: &[Verdict]) -> [String; 2] {
    let targets = |verdict: &Verdict| {
        let each = verdict.targets.iter().map(|target| {
            format!("{} {}", target.text, if target.is_met { "met" } else { "MISSED" })
        });
        each.collect::<Vec<_>>().join(", ")
    };
    let column = |text: &dyn Fn(&Verdict) -> String| {
        let parts = verdicts.iter().map(|verdict| (&verdict.path, text(verdict)));
        let parts = parts.filter(|(_, text)| !text.is_empty()).map(|(path, text)| match path {
            Some(path) => format!("{path} {text}"),
            None => text,
        });
        parts.collect::<Vec<_>>().join("; ")
    };
    [column(&|verdict| verdict.figure.clone()), column(&targets)]
}

fn counts(timing: &Timing) -> String {
    let counts = [
        timing.count("launches").map(|count| format!("launches {count}")),
        timing.count("submissions").map(|count| format!("submissions {count}")),
        timing
            .count("wrong_guesses")
            .filter(|&count| count > 0)
            .map(|count| format!("idle {count}")),
        timing.share("lane_use").map(|share| format!("lanes {:.0}%", share * 100.0)),
        timing.share("busy").map(|share| format!("busy {:.0}%", share * 100.0)),
        timing.count("steals").map(|count| format!("steals {count}")),
        timing.count("peak_queue_bytes").map(|count| format!("queue {}", bytes(count))),
    ];
    counts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
