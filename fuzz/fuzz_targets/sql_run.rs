//! No script panics a session, ignores a cancellation, or leaves the store unsound.
#![no_main]

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use libfuzzer_sys::{Corpus, fuzz_target};
use rowtide::{Background, Options, Store};
use rowtide_sql::{Event, OnError, Session, syntax};

/// Scripts may loop or wait for ever.
const PATIENCE: Duration = Duration::from_millis(500);

/// The error of a plan whose rows do not have its own types.
const INTERNAL_ERROR: u32 = 8624;

const SETUP: &str = "
    CREATE TABLE a (id int PRIMARY KEY, name varchar(9), price decimal(9,2), seen datetime)
    EXEC sys.sp_cdc_enable_db
    EXEC sys.sp_cdc_enable_table 'dbo', 'a', @role_name = NULL
    INSERT a VALUES (1, 'x', 1.5, '20260105'), (2, NULL, NULL, NULL)";

fuzz_target!(|script: &str| -> Corpus {
    if syntax::batches(script).all(|batch| syntax::parse_batch(batch.text, &[]).is_err()) {
        return Corpus::Reject;
    }
    let options = Options { background: Background::Inline, ..Options::in_memory() };
    let store = Store::open_with("fuzz", options).unwrap();
    let mut session = Session::new(&store);
    session.execute(SETUP, ()).unwrap();
    session.set_on_error(OnError::Continue);

    let (finished, waiting) = mpsc::channel::<()>();
    let canceller = session.canceller();
    let watchdog = thread::spawn(move || {
        let _ = waiting.recv_timeout(PATIENCE);
        canceller.cancel();
    });
    let mut sink = |event: Event<'_>| {
        assert!(
            !matches!(event, Event::Error(error) if error.number() == INTERNAL_ERROR),
            "{event:?}"
        );
        Ok(())
    };
    let _ = session.run_script(script, &mut sink);
    drop(finished);
    watchdog.join().unwrap();

    drop(session);
    store.verify().unwrap();
    Corpus::Keep
});
