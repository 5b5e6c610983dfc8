//! A line on a terminal that shows long work going on. In a pipe it stays silent.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use clspawn::{Path, Progress};

/// Work that ends sooner needs no meter.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Shows what is going on and for how long, until it is dropped.
pub(crate) struct Meter(Option<(Sender<String>, JoinHandle<()>)>);

impl Meter {
    pub fn new(activity: &str) -> Self {
        let (sender, updates) = channel();
        let (start, mut activity, mut last_drawn) = (Instant::now(), activity.to_owned(), None);
        let draw = move || {
            loop {
                match updates.recv_timeout(REDRAW) {
                    Ok(update) => activity = update,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                let now = start.elapsed();
                if now >= last_drawn.map_or(DELAY, |last| last + REDRAW) {
                    put(&format!("{CLEAR_LINE}{:.1} s: {activity}", now.as_secs_f64()));
                    last_drawn = Some(now);
                }
            }
            last_drawn.inspect(|_| put(CLEAR_LINE));
        };
        Self(is_terminal().then(|| (sender, std::thread::spawn(draw))))
    }

    pub fn show(&self, progress: Progress) {
        if let Some((updates, _)) = &self.0 {
            let (launches, mebibytes) = (progress.launches, progress.queue_bytes >> 20);
            let _ = updates.send(match progress.path {
                Path::Native => "running on the native path".to_owned(),
                _ => format!("running, {launches} launches, {mebibytes} MiB queued"),
            });
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some((updates, thread)) = self.0.take() {
            drop(updates);
            let _ = thread.join();
        }
    }
}

fn is_terminal() -> bool {
    std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

/// What to print first, in case a meter is showing.
pub(crate) fn clear_line() -> &'static str {
    if is_terminal() { CLEAR_LINE } else { "" }
}

/// A meter that cannot be drawn is no reason to stop the work.
fn put(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
