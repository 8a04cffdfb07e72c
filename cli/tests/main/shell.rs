//! A shell in an empty directory, with the binary under test on its path.

use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) struct Shell(TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Shell {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn run(&self, script: &str) -> Outcome {
        let binary = Path::new(env!("CARGO_BIN_EXE_rowtide"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script])
            .env("PATH", path)
            .env("ROWTIDE", binary)
            .current_dir(self.path());
        let output = shell.stdin(Stdio::null()).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> String {
        let outcome = self.run(script);
        assert_eq!(outcome.status, Some(0), "{script}: {outcome:?}");
        outcome.out
    }

    /// Checks that a script ends with `status`, prints no data, and says `message`.
    #[track_caller]
    pub(crate) fn fails(&self, script: &str, status: i32, message: &str) {
        let outcome = self.run(script);
        assert!(
            outcome.status == Some(status)
                && outcome.out.is_empty()
                && outcome.err.contains(message),
            "{script}: {outcome:?}"
        );
    }
}
