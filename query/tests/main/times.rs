//! Times and LSNs, under a clock that the test moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rowtide_capture::CaptureOptions;
use rowtide_engine::env::Clock;
use rowtide_engine::{Background, DateTime, Lsn, Options, Time};
use rowtide_query::TimeRelation::{After, AtOrAfter, AtOrBefore, Before};
use rowtide_query::{Resolution, TimeRelation, lsn_at_time, max_lsn, time_of_lsn};

use crate::fixture::{Fixture, simple};

#[derive(Debug, Default)]
struct Milliseconds(AtomicI64);

fn at(milliseconds: i64) -> DateTime {
    DateTime::UNIX_EPOCH.saturating_add_ticks(milliseconds * Time::TICKS_PER_MILLISECOND)
}

impl Clock for Milliseconds {
    fn now(&self) -> DateTime {
        at(self.0.load(Ordering::SeqCst))
    }
}

struct Timed(Fixture, Arc<Milliseconds>);

impl Timed {
    fn new() -> Self {
        let clock = Arc::new(Milliseconds::default());
        let options = Options {
            clock: clock.clone(),
            background: Background::Inline,
            ..Options::in_memory()
        };
        Self(Fixture::with(simple(), &CaptureOptions::default(), options), clock)
    }

    fn insert_at(&self, milliseconds: i64, id: i64) -> Lsn {
        self.1.0.store(milliseconds, Ordering::SeqCst);
        self.0.commit(|tx, t| tx.insert(t, (id, 0)))
    }

    fn find(
        &self,
        relation: TimeRelation,
        milliseconds: i64,
        resolution: Resolution,
    ) -> Option<Lsn> {
        lsn_at_time(&self.0.capture, "main", relation, at(milliseconds), resolution).unwrap()
    }
}

#[test]
fn each_relation_finds_its_side_of_a_time() {
    let timed = Timed::new();
    let [early, first, second, late] =
        [(100, 1), (200, 2), (200, 3), (301, 4)].map(|(time, id)| timed.insert_at(time, id));
    let found = [Before, AtOrBefore, After, AtOrAfter]
        .map(|relation| timed.find(relation, 200, Resolution::Exact));
    assert_eq!(found, [early, second, late, first].map(Some));
    assert_eq!(timed.find(Before, -1, Resolution::Exact), None);
    assert_eq!(timed.find(After, 301, Resolution::Exact), None);
    // As a `datetime`, 301 ms is 300.
    assert_eq!(timed.find(AtOrBefore, 300, Resolution::Exact), Some(second));
    assert_eq!(timed.find(AtOrBefore, 300, Resolution::SqlDateTime), Some(late));

    let capture = &timed.0.capture;
    assert_eq!(time_of_lsn(capture, "main", late).unwrap(), Some(at(301)));
    assert_eq!(time_of_lsn(capture, "main", late.previous()).unwrap(), None);
    assert_eq!(max_lsn(capture, "main").unwrap(), Some(late));
    assert_eq!("Smallest Greater Than Or Equal ".parse::<TimeRelation>().unwrap(), AtOrAfter);
}

#[test]
fn a_commit_after_a_look_up_falls_in_the_next_window_though_the_clock_steps_back() {
    let timed = Timed::new();
    let inside = timed.insert_at(500, 1);
    assert_eq!(timed.find(AtOrBefore, 500, Resolution::SqlDateTime), Some(inside));
    let later = timed.insert_at(400, 2);
    assert_eq!(timed.find(AtOrBefore, 500, Resolution::SqlDateTime), Some(inside));
    assert_eq!(timed.find(After, 500, Resolution::SqlDateTime), Some(later));
}
