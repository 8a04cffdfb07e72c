//! A shell in an empty directory, with the binary under test on its path.

use std::io::{self, BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

pub(crate) struct Shell(TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

/// A command that is killed if its test ends first.
pub(crate) struct Running {
    child: Child,
    pub(crate) out: Lines<BufReader<ChildStdout>>,
}

impl Running {
    /// Reads its output up to a line that has `text`.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) {
        assert!(self.out.any(|line| line.unwrap().contains(text)), "no line has {text}");
    }

    /// Sends it a signal, after which it must succeed. Gives its standard error.
    #[track_caller]
    pub(crate) fn stop(mut self, signal: &str) -> String {
        Shell::new().ok(&format!("kill -s {signal} {}", self.child.id()));
        let err = io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        assert!(self.child.wait().unwrap().success(), "{err}");
        err
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

impl Shell {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn run(&self, script: &str) -> Outcome {
        let output = self.command(script).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Starts a script whose last command is run with `exec`, and that goes on until it is stopped.
    pub(crate) fn start(&self, script: &str) -> Running {
        let mut child =
            self.command(script).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Running { out: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn command(&self, script: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_rowtide"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).env("PATH", path).env("ROWTIDE", binary);
        shell.current_dir(self.path()).stdin(Stdio::null());
        shell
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
