//! A store in memory with one table, `t`, that is filled from bytes and read back as CSV.

use rowtide::{Background, Counts, Options, Scan, Store};
use rowtide_io::{
    Dialect, Format, Formulas, ImportOptions, Input, Mode, ResultWriter, Summary, import,
};

pub(crate) struct Fixture(pub(crate) Store);

impl Fixture {
    pub(crate) fn new() -> Self {
        Self(
            Store::open_with(
                "store",
                Options { background: Background::Inline, ..Options::in_memory() },
            )
            .unwrap(),
        )
    }

    pub(crate) fn try_import(
        &self,
        file: impl AsRef<[u8]>,
        options: &ImportOptions,
    ) -> Result<Summary, String> {
        import(&self.0, "t", Input::from_reader(file.as_ref()).unwrap(), options, |_| {})
            .map_err(|error| error.to_string())
    }

    /// Inserted, updated, deleted and unchanged.
    #[track_caller]
    pub(crate) fn import(&self, file: impl AsRef<[u8]>, options: &ImportOptions) -> [u64; 4] {
        let Counts { inserted, updated, deleted, unchanged } =
            self.try_import(file, options).unwrap().counts;
        [inserted, updated, deleted, unchanged]
    }

    /// Checks that the import fails with a message that has all these parts, and commits nothing.
    #[track_caller]
    pub(crate) fn refuses(&self, file: impl AsRef<[u8]>, options: &ImportOptions, parts: &[&str]) {
        let before = self.0.snapshot().lsn();
        let message = self.try_import(file, options).unwrap_err();
        assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in {message:?}");
        assert_eq!(self.0.snapshot().lsn(), before);
    }

    pub(crate) fn export(&self, format: Format) -> Vec<u8> {
        let (snapshot, mut file) = (self.0.snapshot(), Vec::new());
        let mut writer = ResultWriter::new(format, &mut file);
        for batch in snapshot.scan(&self.0.table("t").unwrap(), Scan::all()).unwrap().batches() {
            writer.write(&batch.unwrap()).unwrap();
        }
        writer.finish().unwrap();
        file
    }

    pub(crate) fn csv(&self) -> String {
        String::from_utf8(self.export(Format::Csv(Formulas::Guarded))).unwrap()
    }

    pub(crate) fn types(&self) -> String {
        let table = self.0.table("t").unwrap();
        table.columns().iter().map(|column| column.ty.to_string()).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn plain() -> ImportOptions {
    ImportOptions::default()
}

pub(crate) fn keyed(mode: Mode) -> ImportOptions {
    ImportOptions { mode, key: vec!["id".into()], ..plain() }
}

pub(crate) fn with(change: impl FnOnce(&mut Dialect)) -> ImportOptions {
    let mut options = plain();
    change(&mut options.dialect);
    options
}
