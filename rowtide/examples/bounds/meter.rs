//! The process's time and memory, from Linux's `/proc`, and a directory's size.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

const SAMPLE_EVERY: Duration = Duration::from_millis(5);
/// Linux counts CPU time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// Memory that no file backs. Mapped segments are the operating system's to evict.
fn anonymous_mib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("RssAnon:")?.1.split_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? >> 10)
}

fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / TICKS_PER_SECOND)).sum()
}

/// Runs `work`, and prints what it took.
pub(crate) fn measured<T>(what: &str, work: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let cpu = || cpu_seconds().expect("this needs Linux");
    let (start, cpu_before, is_done) = (Instant::now(), cpu(), AtomicBool::new(false));
    let sample = || {
        let mut peak = anonymous_mib();
        while !is_done.load(Ordering::Relaxed) {
            thread::sleep(SAMPLE_EVERY);
            peak = peak.max(anonymous_mib());
        }
        peak.expect("this needs Linux")
    };
    let (value, peak) = thread::scope(|scope| {
        let (sampler, stop) = (scope.spawn(sample), Stop(&is_done));
        let value = work();
        drop(stop);
        (value, sampler.join().unwrap())
    });
    let (wall, cpu) = (start.elapsed().as_secs_f64(), cpu() - cpu_before);
    println!("{what:<28} {wall:>8.2} s {cpu:>8.2} s of CPU {peak:>6} MiB at the peak");
    value
}

/// The bytes of each file under `path`. Those that go meanwhile are left out.
pub(crate) fn file_sizes(path: &Path) -> Vec<u64> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| file_sizes(&entry.path())).collect(),
        Err(_) => fs::metadata(path).iter().map(fs::Metadata::len).collect(),
    }
}

pub(crate) fn disk_mib(path: &Path) -> f64 {
    file_sizes(path).iter().sum::<u64>() as f64 / f64::from(1 << 20)
}
