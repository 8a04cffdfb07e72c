//! Progress bars, on standard error. They show only on a terminal, only once work has taken a while, and leave nothing
//! behind.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_millis(400);
const STEPS: f64 = 1000.0;

pub(crate) struct Progress {
    began: Instant,
    bar: Option<(&'static str, ProgressBar)>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { began: Instant::now(), bar: None }
    }

    /// Shows that a share of the stage, from 0 to 1, is done.
    pub(crate) fn share(&mut self, stage: &'static str, share: f64) {
        if let Some(bar) = self.bar(
            stage,
            "{msg:9} {wide_bar} {percent:>3}%  {eta:>3} left",
            self.began.elapsed() >= DELAY,
        ) {
            bar.set_position((share * STEPS) as u64);
        }
    }

    /// Shows how many rows are done, of a number that is not known.
    pub(crate) fn rows(&mut self, stage: &'static str, rows: u64) {
        if let Some(bar) = self.bar(
            stage,
            "{msg:9} {spinner} {human_pos} rows  {elapsed}",
            self.began.elapsed() >= DELAY,
        ) {
            bar.set_position(rows);
        }
    }

    /// Shows that a stage is under way which reports nothing until it ends.
    pub(crate) fn busy(&mut self, stage: &'static str) {
        self.bar(stage, "{msg:9} {spinner} {elapsed}", self.bar.is_some());
    }

    fn bar(&mut self, stage: &'static str, template: &str, is_due: bool) -> Option<&ProgressBar> {
        if is_due && self.bar.as_ref().is_none_or(|(current, _)| *current != stage) {
            self.bar = None;
            let bar = ProgressBar::new(STEPS as u64)
                .with_style(ProgressStyle::with_template(template).ok()?);
            let bar = bar.with_message(stage).with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(200));
            self.bar = Some((stage, bar));
        }
        self.bar.as_ref().map(|(_, bar)| bar)
    }
}
