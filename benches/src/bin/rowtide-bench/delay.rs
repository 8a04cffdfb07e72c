//! How long a commit takes to reach a consumer that waits for it.

use std::thread;
use std::time::{Duration, Instant};

use rowtide::Lsn;
use rowtide::feed::{Event, Feed, Start};
use rowtide_benches::Shop;
use rowtide_workload::{Arguments, Result, load};

const INTERVAL: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(10);

/// Makes `commits` one-row commits, 1,000 a second. For each it prints the seconds that it took,
/// and those from its return until a feed on another thread had its rows as Arrow; 0 if the feed
/// was first.
pub(crate) fn measure(arguments: &Arguments) -> Result {
    let commits = arguments.get("commits")?;
    let (mut orders, shop) = load::<Shop>(arguments)?;
    let feed = shop.store.consumer("delay").start(Start::Now).open()?;
    let consumer = thread::spawn(move || arrivals(feed, commits));

    let (start, mut written) = (Instant::now(), Vec::with_capacity(commits));
    for number in (1..).take(commits) {
        let (change, _) = orders.next_change();
        thread::sleep((start + INTERVAL * number).saturating_duration_since(Instant::now()));
        let began = Instant::now();
        written.push((shop.write(&[change])?, began, Instant::now()));
    }
    let arrived = consumer.join().map_err(|_| "the consumer panicked")??;
    if !arrived.iter().map(|&(lsn, _)| lsn).eq(written.iter().map(|&(lsn, ..)| lsn)) {
        return Err("the feed did not give the commits that were made".into());
    }
    for ((_, began, returned), (_, arrival)) in written.into_iter().zip(arrived) {
        let delay = arrival.saturating_duration_since(returned);
        println!("{} {}", (returned - began).as_secs_f64(), delay.as_secs_f64());
    }
    Ok(())
}

fn arrivals(mut feed: Feed, commits: usize) -> rowtide::Result<Vec<(Lsn, Instant)>> {
    let mut arrived = Vec::with_capacity(commits);
    while arrived.len() < commits
        && let Some(batch) = feed.next(PATIENCE)?
    {
        let now = Instant::now();
        for event in batch.events() {
            if let Event::Commit(commit, _) = event {
                arrived.push((commit.stamp.lsn, now));
            }
        }
    }
    Ok(arrived)
}
