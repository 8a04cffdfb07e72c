//! Talking to the person at the terminal, on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use rowtide_io::printable;

/// Prints a message. It may quote users' data, and standard error may be closed.
pub(crate) fn say(message: impl Display) {
    drop(Escaped(io::stderr()).write_all(format!("{message}\n").as_bytes()));
}

/// Prints the one-line result of work that is already done, so a reader that has gone changes nothing.
pub(crate) fn result(line: impl Display) {
    drop(writeln!(io::stdout(), "{line}"));
}

/// Passes whole lines of text on with their control characters escaped, apart from line ends.
pub(crate) struct Escaped<W>(pub(crate) W);

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<_> = text.split('\n').map(printable).collect();
        self.0.write_all(lines.join("\n").as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
