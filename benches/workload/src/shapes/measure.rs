//! Timing one interface on one shape, and checking its answers.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, slice};

use fastrand::Rng;

use super::draw::{DELETE, Tables};
use super::step::{Cell, commits};
use super::{Action, Interface, Record, Shape, Step, Visit};
use crate::answer::Answer;
use crate::{Arguments, Field, Result};

const LOAD_COMMIT_ROWS: usize = 10_000;
/// Work that can be done again is timed this often, unless its samples add up to `PATIENCE` first.
const SAMPLES: usize = 9;
const PATIENCE: Duration = Duration::from_millis(100);

/// Takes the arguments `directory`, `seed`, `shape`, `scale`, `size` and `work`, which lists the
/// kinds of work to time, between commas. For each sample it prints the kind, the amount of work and
/// the seconds. `Scene` makes the store, and `I` is timed on it. A wrong answer is an error.
pub fn measure_shape<Scene: Interface, I: Interface>(arguments: &Arguments) -> Result {
    let (shape, seed) = (Shape::new(arguments)?, arguments.get("seed")?);
    let (directory, work): (PathBuf, String) =
        (arguments.get("directory")?, arguments.get("work")?);
    let wanted = |kind: &str| work.split(',').any(|named| named == kind);
    let trial = |name: &str| -> Result<Trial<I>> {
        let (directory, tables) = (directory.join(name), Tables::new(shape, seed));
        fs::create_dir_all(&directory)?;
        Ok(Trial { directory, shape, tables, interface: PhantomData })
    };
    if wanted("create") {
        trial("created")?.create::<Scene>()?;
    }

    let mut trial = trial("written")?;
    trial.set_scene::<Scene>()?;
    let mut store = trial.open()?;
    trial.writes(&mut store)?;
    trial.queries(&mut store, wanted)?;
    if wanted("point_reads") {
        let (steps, answers): (Vec<_>, Vec<_>) =
            (0..shape.reads).map(|_| trial.tables.next_get()).unzip();
        trial.read(&mut store, "point_reads", steps.len(), &steps, answers.into_iter().sum())?;
    }
    if wanted("time_look_ups") {
        trial.time_look_ups(&mut store, Rng::with_seed(seed))?;
    }
    store.close()?;

    if wanted("first_query") {
        trial.first_query()?;
    }
    if wanted("first_commit") {
        trial.first_commit()?;
    }
    Ok(())
}

fn report(kind: &str, amount: usize, time: Duration) {
    println!("{kind} {amount} {}", time.as_secs_f64());
}

fn timed(work: impl FnOnce() -> Result) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn repeat(kind: &str, amount: usize, mut sample: impl FnMut() -> Result<Duration>) -> Result {
    let mut spent = Duration::ZERO;
    for _ in 0..SAMPLES {
        let time = sample()?;
        report(kind, amount, time);
        spent += time;
        if spent >= PATIENCE {
            break;
        }
    }
    Ok(())
}

/// One store, and what it should hold.
struct Trial<I> {
    directory: PathBuf,
    shape: Shape,
    tables: Tables,
    interface: PhantomData<I>,
}

impl<I: Interface> Trial<I> {
    fn open(&self) -> Result<I> {
        I::open(&self.directory, self.shape)
    }

    fn stage(&self, steps: &[Step]) -> Result {
        I::stage(&self.directory, self.shape, steps)
    }

    fn on_every_table(&self, action: Action) -> Vec<Step> {
        (0..self.shape.tables).map(|table| Step::on(table, action)).collect()
    }

    fn ask(&self, store: &mut I, steps: &[Step], visit: Visit) -> Result {
        self.stage(steps)?;
        store.run(steps, Some(visit))
    }

    fn check(&self, store: &mut I, steps: &[Step], expected: Answer) -> Result {
        let (action, mut found) = (steps[0].action, Answer::default());
        self.ask(store, steps, &mut |fields| {
            let is_net_delete = action == Action::NetChanges && fields[0] == Field::Int(DELETE);
            let compared = if is_net_delete { 1 + self.shape.key_columns() } else { fields.len() };
            found.add(Answer::of_row(fields.iter().copied().take(compared)));
        })?;
        if found != expected {
            return Err(format!("{action:?} gave {found:?}; the workload has {expected:?}").into());
        }
        Ok(())
    }

    /// The check also warms the caches.
    fn read(&self, store: &mut I, kind: &str, amount: usize, steps: &[Step], of: Answer) -> Result {
        self.check(store, steps, of)?;
        repeat(kind, amount, || timed(|| store.run(steps, None)))
    }

    fn write(&self, store: &mut I, kind: &str, amount: usize, mut steps: Vec<Step>) -> Result {
        steps.push(Step::of(Action::Settle));
        self.stage(&steps)?;
        timed(|| store.run(&steps, None)).map(|time| report(kind, amount, time))
    }

    /// Each table is made and captured in a commit of its own. Changes then show that it was.
    fn create<Scene: Interface>(&mut self) -> Result {
        let mut scene = Scene::open(&self.directory, self.shape)?;
        scene.run(&[Step::of(Action::Start)], None)?;
        scene.close()?;

        let (mut store, count) = (self.open()?, self.shape.tables);
        let both = |table| [Action::Create, Action::Capture].map(|action| Step::on(table, action));
        self.write(&mut store, "create", count, commits((0..count).flat_map(both), 2))?;
        let changes = commits((0..5 * count).map(|_| self.tables.next_change()), usize::MAX);
        self.ask(&mut store, &changes, &mut |_| ())?;
        self.check(
            &mut store,
            &self.on_every_table(Action::AllChanges),
            self.tables.all_changes(),
        )?;
        store.close()
    }

    fn set_scene<Scene: Interface>(&mut self) -> Result {
        let (shape, mut scene) = (self.shape, Scene::open(&self.directory, self.shape)?);
        for steps in [
            vec![Step::of(Action::Start)],
            commits(self.on_every_table(Action::Create), usize::MAX),
            commits((0..shape.rows).map(|_| self.tables.next_row()), LOAD_COMMIT_ROWS),
            commits(self.on_every_table(Action::Capture), usize::MAX),
        ] {
            scene.run(&steps, None)?;
        }
        scene.backfill((0..shape.earlier_commits).map(|_| self.tables.next_change()).collect())?;
        scene.run(&[Step::of(Action::Settle)], None)?;
        scene.close()
    }

    /// A scan warms the caches first.
    fn writes(&mut self, store: &mut I) -> Result {
        let scans = self.on_every_table(Action::Scan);
        self.stage(&scans)?;
        store.run(&scans, None)?;
        let Shape { changes, commit_size, .. } = self.shape;
        let steps = commits((0..changes).map(|_| self.tables.next_change()), commit_size);
        self.write(store, "writes", changes, steps)
    }

    /// They are the check on the writes, so they run even if they are not timed.
    fn queries(&self, store: &mut I, wanted: impl Fn(&str) -> bool) -> Result {
        let (all, rows) = (self.tables.all_changes(), self.tables.rows());
        for (kind, action, amount, answer) in [
            ("all_changes", Action::AllChanges, all.rows, all),
            ("net_changes", Action::NetChanges, all.rows, self.tables.net_changes()),
            ("scan", Action::Scan, rows.rows, rows),
        ] {
            match (wanted(kind), self.on_every_table(action)) {
                (true, steps) => self.read(store, kind, amount, &steps, answer)?,
                (false, steps) => self.check(store, &steps, answer)?,
            }
        }
        Ok(())
    }

    /// Each is for the time of a commit, and must find the first that the store lists with it.
    fn time_look_ups(&self, store: &mut I, mut rng: Rng) -> Result {
        let mut listed = Vec::new();
        self.ask(store, &[Step::of(Action::Commits)], &mut |fields| {
            let time = match fields[0] {
                Field::Int(time) => Cell::Int(time),
                Field::Text(time) => Cell::Text(time.into()),
                Field::Null => return,
            };
            listed.push((time, Answer::of_row([fields[1]])));
        })?;
        if listed.len() < self.shape.commits() {
            return Err(format!("only {} commits are listed", listed.len()).into());
        }
        listed.dedup_by(|later, first| later.0 == first.0);
        let look_up = |_| {
            let (time, lsn) = listed[rng.usize(..listed.len())].clone();
            (Step { values: Record(vec![time]), ..Step::of(Action::FindTime) }, lsn)
        };
        let (steps, lsns): (Vec<_>, Vec<_>) = (0..self.shape.reads).map(look_up).unzip();
        self.read(store, "time_look_ups", steps.len(), &steps, lsns.into_iter().sum())
    }

    /// The time from a closed store until `steps` are done.
    fn after_opening(&self, steps: &[Step]) -> Result<Duration> {
        self.stage(steps)?;
        let start = Instant::now();
        let mut store = self.open()?;
        store.run(steps, None)?;
        let time = start.elapsed();
        store.close().map(|()| time)
    }

    fn check_newest(&self, changes: usize) -> Result<Step> {
        let ((query, answer), mut store) = (self.tables.newest(changes), self.open()?);
        self.check(&mut store, slice::from_ref(&query), answer)?;
        store.close().map(|()| query)
    }

    fn first_query(&self) -> Result {
        let query = [self.check_newest((self.shape.changes - 1) % self.shape.commit_size + 1)?];
        repeat("first_query", 1, || self.after_opening(&query))
    }

    fn first_commit(&mut self) -> Result {
        repeat("first_commit", 1, || {
            let commit = commits([self.tables.next_change()], 1);
            self.after_opening(&commit)
        })?;
        self.check_newest(1).map(drop)
    }
}
