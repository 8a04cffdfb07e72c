//! Ranges and options that are refused, and those that only look as if they should be.

use std::collections::HashSet;
use std::ops::Bound::{Excluded, Unbounded};

use rowtide_capture::{CaptureOptions, JobKind, NetChanges};
use rowtide_engine::{Lsn, Options};
use rowtide_query::{AllFilter, Error, NetFilter, closed_range};

use crate::fixture::{Fixture, lines, simple};

fn with_inserts<const N: usize>() -> (Fixture, [Lsn; N]) {
    let fixture = Fixture::new(simple());
    let commits = std::array::from_fn(|at| fixture.commit(|tx, t| tx.insert(t, (at as i64, 0))));
    (fixture, commits)
}

#[test]
fn a_range_that_was_cleaned_up_names_the_lowest_lsn_kept() {
    let (fixture, [first, second]) = with_inserts();
    fixture.clean_up_to(second);
    let changes = &fixture.changes;
    for refused in [
        changes.all(first..),
        changes.net(first..=second),
        changes.all((Excluded(first.previous()), Unbounded)),
    ] {
        assert!(
            matches!(refused, Err(Error::CleanedUp { asked, min, .. }) if (asked, min) == (first, second))
        );
    }
    assert!(matches!(changes.all(..=first), Err(Error::CleanedUp { .. })));
    assert_eq!(lines(changes.all(..), 4), ["1 0"]);
    assert_eq!(lines(changes.query_all().clamped().read(Lsn::ZERO..=Lsn::MAX), 4), ["1 0"]);
    // Whoever has read the first commit has lost nothing.
    assert_eq!(lines(changes.all((Excluded(first), Unbounded)), 4), ["1 0"]);
}

#[test]
fn each_bad_argument_has_its_own_message() {
    let (fixture, [first, _, last]) = with_inserts();
    let errors = [
        closed_range(None, Some(last)).unwrap_err(),
        closed_range(Some(first), None).unwrap_err(),
        fixture.changes.all(last..=first).unwrap_err(),
        fixture.changes.net(first..=last.next()).unwrap_err(),
        fixture.changes.all(Lsn::ZERO..).unwrap_err(),
        "all with mask".parse::<AllFilter>().unwrap_err(),
    ];
    assert!(matches!(
        errors[1..],
        [
            Error::NullBound { .. },
            Error::Reversed { .. },
            Error::PastEnd { .. },
            Error::BeforeStart { .. },
            Error::UnknownOption { .. }
        ]
    ));
    assert!(errors.iter().all(Error::is_bad_argument));
    assert_eq!(errors.iter().map(Error::to_string).collect::<HashSet<_>>().len(), errors.len());
    assert_eq!(" ALL with Merge ".parse::<NetFilter>().unwrap(), NetFilter::WithMerge);
}

#[test]
fn the_head_is_empty_except_by_sql_servers_rules() {
    let (fixture, [last]) = with_inserts();
    let changes = &fixture.changes;
    assert_eq!(changes.all(last.next()..).unwrap().range(), last.next()..=last);
    assert_eq!(changes.net((Excluded(last), Unbounded)).unwrap().count(), 0);
    assert_eq!(changes.all(last.next()..=last).unwrap().count(), 0);
    assert!(matches!(changes.all(last.next().next()..), Err(Error::PastEnd { .. })));
    let strict = changes.query_all().sql_server();
    assert!(matches!(strict.read(last.next()..=last), Err(Error::PastEnd { .. })));
    assert!(matches!(strict.read(last..=last.previous()), Err(Error::Reversed { .. })));
    assert_eq!(strict.read(last..=last).unwrap().count(), 1);
}

#[test]
fn a_new_instance_is_readable_at_once() {
    let (fixture, []) = with_inserts();
    let (min, max) = (fixture.changes.min_lsn().unwrap(), fixture.changes.max_lsn().unwrap());
    assert_eq!(fixture.changes.query_net().sql_server().read(min..=max).unwrap().count(), 0);
}

#[test]
fn a_range_beyond_a_stopped_capture_says_so() {
    let (fixture, [_]) = with_inserts();
    fixture.commit(|tx, _| {
        fixture.capture.stop_job(tx, "main", JobKind::Capture).unwrap();
        Ok(())
    });
    let uncaptured = fixture.commit(|tx, t| tx.insert(t, (7, 7)));
    assert!(matches!(
        fixture.changes.all(..=uncaptured),
        Err(Error::PastEnd { capture_stopped: true, .. })
    ));
    assert_eq!(lines(fixture.changes.all(..), 4), ["0 0"]);
}

#[test]
fn cleanup_takes_nothing_from_a_read_under_way() {
    let fixture = Fixture::new(simple());
    fixture.commit(|tx, t| (0..40_000).try_for_each(|id| tx.insert(t, (id, 0))));
    fixture.capture.flush().unwrap();
    let mut batches = fixture.changes.all(..).unwrap().map(|batch| batch.unwrap().num_rows());
    let taken = batches.next().unwrap();
    fixture.clean_up_to(fixture.commit(|tx, t| tx.delete(t, 0)));
    assert_eq!(taken + batches.sum::<usize>(), 40_000);
}

#[test]
fn unknown_columns_and_missing_net_support_are_refused() {
    let how = CaptureOptions::default().net_changes(NetChanges::Off);
    let changes = Fixture::with(simple(), &how, Options::in_memory()).changes;
    assert!(matches!(changes.net(..), Err(Error::NoNetChanges { .. })));
    let all = || changes.query_all();
    for query in [all().columns(["w"]), all().changed(["w"]), all().project([6])] {
        assert!(matches!(query.read(..), Err(Error::NoSuchColumn { .. })));
    }
}
