//! The speed-ups as bars on a logarithmic scale: wins to the right, losses to the left.

use svg::Document;
use svg::node::Node;
use svg::node::element::{Line, Rectangle, Text};

use crate::results::{Results, Section, Verdict};

const WIDTH: f64 = 900.0;
const LINE: f64 = 17.0;
const PEER_COLUMN: f64 = 150.0;
/// Where the bars may go.
const LEFT: f64 = 290.0;
const RIGHT: f64 = 810.0;

const INK: &str = "#222";
const MET: &str = "#2166ac";
const MISSED: &str = "#e08214";
const NO_TARGET: &str = "#999";

struct Bar<'a> {
    row: &'a str,
    peer: &'a str,
    verdict: &'a Verdict,
    speed_up: f64,
}

struct Chart {
    document: Document,
    /// The powers of ten at either end of the scale.
    decades: (i32, i32),
    y: f64,
}

pub fn draw(results: &Results) -> String {
    let panels: Vec<_> = results.sections.iter().flat_map(panels).collect();
    let bars = panels.iter().flat_map(|(_, bars)| bars);
    let values = bars.flat_map(|bar| targets(bar.verdict).chain([bar.speed_up]));
    let (least, most) = values.fold((1.0, 10.0), |(least, most), x| (x.min(least), x.max(most)));
    let decades = (least.log10().floor() as i32, most.log10().ceil() as i32);

    let paper = Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white");
    let document = Document::new().set("font-family", "sans-serif").set("font-size", 12).add(paper);
    let mut chart = Chart { document, decades, y: LINE };
    chart.legend();
    for (title, bars) in &panels {
        chart.panel(title, bars);
    }
    let height = chart.y + LINE;
    let sized = chart.document.set("width", WIDTH).set("height", height);
    format!("{}\n", sized.set("viewBox", (0, 0, WIDTH, height)))
}

/// One for the rows' first contenders, and one for each other path.
fn panels(section: &Section) -> Vec<(String, Vec<Bar<'_>>)> {
    let mut panels: Vec<(String, Vec<Bar>)> = Vec::new();
    for (row, entry) in
        section.rows.iter().flat_map(|row| row.entries.iter().map(move |entry| (row, entry)))
    {
        for verdict in &entry.verdicts {
            let Some(speed_up) = verdict.speed_up else { continue };
            let path = verdict.path.as_ref().map(|path| format!(": {path} path"));
            let title = section.hardware.clone() + &path.unwrap_or_default();
            let bar = Bar { row: &row.name, peer: &entry.contender, verdict, speed_up };
            match panels.iter_mut().find(|(each, _)| *each == title) {
                Some((_, bars)) => bars.push(bar),
                None => panels.push((title, vec![bar])),
            }
        }
    }
    panels
}

fn targets(verdict: &Verdict) -> impl Iterator<Item = f64> {
    verdict.targets.iter().filter_map(|target| target.speed_up)
}

impl Chart {
    fn x(&self, speed_up: f64) -> f64 {
        let (least, most) = (f64::from(self.decades.0), f64::from(self.decades.1));
        (LEFT + (RIGHT - LEFT) * (speed_up.log10() - least) / (most - least)).round()
    }

    fn text(&self, x: f64, text: &str) -> Text {
        Text::new(text).set("x", x).set("y", self.y + 4.0).set("fill", INK)
    }

    fn label(&mut self, x: f64, text: &str) {
        self.document.append(self.text(x, text));
    }

    fn block(&mut self, x: f64, width: f64, colour: &str) {
        let block = Rectangle::new().set("x", x).set("y", self.y - 5.0).set("fill", colour);
        self.document.append(block.set("width", width).set("height", 10));
    }

    fn upright(&mut self, x: f64, from: f64, to: f64, colour: &str) {
        let line = Line::new().set("x1", x).set("x2", x).set("y1", from).set("y2", to);
        self.document.append(line.set("stroke", colour).set("stroke-width", 1.5));
    }

    fn tick(&mut self, x: f64) {
        self.upright(x, self.y - 7.0, self.y + 7.0, INK);
    }

    fn legend(&mut self) {
        self.label(10.0, "The peer's time over clspawn's");
        let keys = [(MET, "target met"), (MISSED, "target missed"), (NO_TARGET, "no target")];
        for (index, (colour, meaning)) in (0..).zip(keys) {
            let x = LEFT + 130.0 * f64::from(index);
            self.block(x, 14.0, colour);
            self.label(x + 20.0, meaning);
        }
        self.tick(LEFT + 390.0);
        self.label(LEFT + 400.0, "target");
    }

    fn panel(&mut self, title: &str, bars: &[Bar]) {
        self.y += 2.0 * LINE;
        self.document.append(self.text(10.0, title).set("font-weight", "bold"));
        self.y += LINE;
        let (top, bottom) = (self.y + LINE / 2.0, self.y + LINE * (bars.len() as f64 + 0.5));
        for decade in self.decades.0..=self.decades.1 {
            let (value, decimals) = (10f64.powi(decade), (-decade).max(0) as usize);
            let label = self.text(self.x(value), &format!("{value:.decimals$}x"));
            self.document.append(label.set("text-anchor", "middle"));
            self.upright(
                self.x(value),
                top,
                bottom,
                if decade == 0 { NO_TARGET } else { "#e6e6e6" },
            );
        }
        let mut last_row = "";
        for bar in bars {
            self.y += LINE;
            if std::mem::replace(&mut last_row, bar.row) != bar.row {
                self.label(10.0, bar.row);
            }
            self.bar(bar);
        }
    }

    fn bar(&mut self, bar: &Bar) {
        let colour = match bar.verdict.targets.as_slice() {
            [] => NO_TARGET,
            targets if targets.iter().all(|target| target.is_met) => MET,
            _ => MISSED,
        };
        let (even, end) = (self.x(1.0), self.x(bar.speed_up));
        self.label(PEER_COLUMN, bar.peer);
        self.block(even.min(end), (end - even).abs().max(2.0), colour);
        for target in targets(bar.verdict) {
            self.tick(self.x(target));
        }
        self.document
            .append(self.text(WIDTH - 10.0, &bar.verdict.figure).set("text-anchor", "end"));
    }
}
