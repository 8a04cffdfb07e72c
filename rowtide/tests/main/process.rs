//! Running an ignored test of this binary as a process of its own, in order to kill it.

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

const DIRECTORY_VARIABLE: &str = "ROWTIDE_TEST_STORE";

/// Killed when dropped, so that a failing test leaves no process.
pub(crate) struct Process {
    child: Child,
    pub(crate) lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    pub(crate) fn start(test: &str, directory: &Path) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args([test, "--exact", "--ignored", "--nocapture"])
            .env(DIRECTORY_VARIABLE, directory);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// In the process itself, the directory that it was given.
    pub(crate) fn directory() -> Option<PathBuf> {
        std::env::var_os(DIRECTORY_VARIABLE).map(PathBuf::from)
    }

    /// Waits until it has printed `count` more lines with `word` in them.
    pub(crate) fn await_lines(&mut self, word: &str, count: usize) {
        let lines = self.lines.by_ref().map(Result::unwrap).filter(|line| line.contains(word));
        assert_eq!(lines.take(count).count(), count, "the process has ended by itself");
    }

    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
