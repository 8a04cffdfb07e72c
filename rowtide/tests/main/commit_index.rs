//! The commit index, across its pages and files.

use rowtide::Lsn;

use crate::support::{MAIN, Shop, two_columns};

#[test]
fn a_commit_has_its_times_origin_and_instances() {
    let mut shop = Shop::new();
    let untracked = shop.store.create_table(two_columns("u")).unwrap();
    let began = shop.store.now();
    let written = shop.store.write(|tx| {
        tx.set_author("ada");
        tx.set_tag("ticket", "42");
        shop.clock.advance(3);
        tx.insert(&shop.table, (1, "new"))
    });
    let lsn = written.unwrap().lsn.unwrap();
    shop.store.write(|tx| tx.insert(&untracked, (1, "new"))).unwrap();
    shop.reopen();

    let commits = shop.store.cdc().commits(MAIN).unwrap();
    let [enabling, commit] = &commits.range(..).map(Result::unwrap).collect::<Vec<_>>()[..] else {
        panic!("two rows")
    };
    assert_eq!((enabling.stamp, enabling.instances.len()), (shop.instance().created(), 0));
    assert_eq!((commit.stamp.lsn, commit.first_lsn, commit.began), (lsn, lsn.previous(), began));
    assert_eq!(
        (commit.stamp.time, &*commit.instances),
        (shop.store.now(), &[shop.instance().id()][..])
    );
    assert_eq!(
        (commit.origin.author.as_deref(), &commit.origin.tags[..]),
        (Some("ada"), &[("ticket".into(), "42".into())][..])
    );
    assert_eq!(commits.last(), Some(commit.stamp));
}

#[test]
fn look_ups_agree_with_a_plain_list() {
    let shop = Shop::new();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut stamps = vec![shop.instance().created()];
    for id in 0..600 {
        shop.clock.advance(rng.i64(0..2));
        // Heavy tags make for many pages.
        let written = shop.store.write(|tx| {
            tx.set_tag("padding", "x".repeat(1000));
            tx.insert(&shop.table, (id, "new"))
        });
        stamps.push(rowtide::Stamp { lsn: written.unwrap().lsn.unwrap(), time: shop.store.now() });
        match rng.u8(..100) {
            0 if id < 450 => shop.store.flush().unwrap(),
            1..30 => shop.store.cdc().catch_up().unwrap(),
            _ => {}
        }
    }
    let commits = shop.store.cdc().commits(MAIN).unwrap();
    for _ in 0..100 {
        let top = stamps[stamps.len() - 1].lsn.get() + 2;
        let (from, to) = (Lsn::new(rng.u64(..top)), Lsn::new(rng.u64(..top)));
        let within = || stamps.iter().copied().filter(|stamp| (from..to).contains(&stamp.lsn));
        assert!(commits.range(from..to).map(|commit| commit.unwrap().stamp).eq(within()));
        assert!(
            commits.range(from..to).rev().map(|commit| commit.unwrap().stamp).eq(within().rev())
        );
        assert_eq!(
            commits.get(from).unwrap().map(|commit| commit.stamp),
            stamps.iter().copied().find(|stamp| stamp.lsn == from)
        );

        let time = stamps[rng.usize(..stamps.len())].time.saturating_add_ticks(rng.i64(-1..2));
        let (early, late) = stamps.split_at(stamps.partition_point(|stamp| stamp.time <= time));
        assert_eq!(
            commits.split_by_time(|other| other <= time).unwrap(),
            (early.last().copied(), late.first().copied())
        );
    }
}
