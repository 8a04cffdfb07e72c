//! The bytes to import, as a file that can be read more than once: an import looks before it loads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::import::error::{Fault, ImportError, Place, Result};
use crate::import::options::FileFormat;

const COPY_BYTES: usize = 256 << 10;

/// A file to import.
#[derive(Debug)]
pub struct Input {
    pub(super) file: File,
    /// The part of the file that holds the data.
    pub(super) range: Range<u64>,
    /// The format that the file's name suggests.
    named: Option<FileFormat>,
}

impl Input {
    /// Opens the file at `path`. A pipe is read to its end, into a temporary file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(&path)?;
        let named = match path
            .as_ref()
            .extension()
            .and_then(|name| name.to_str())
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("csv" | "tsv") => Some(FileFormat::Delimited),
            Some("jsonl" | "ndjson" | "json") => Some(FileFormat::JsonLines),
            Some("parquet") => Some(FileFormat::Parquet),
            _ => None,
        };
        Ok(Self {
            named,
            ..if file.metadata()?.is_file() { Self::whole(file) } else { Self::from_reader(file) }?
        })
    }

    /// Reads a stream to its end, into a temporary file.
    pub fn from_reader(reader: impl Read) -> Result<Self> {
        let (mut reader, mut copy) =
            (BufReader::with_capacity(COPY_BYTES, reader), scratch_file()?);
        while let bytes @ [_, ..] = reader.fill_buf()? {
            copy.write_all(bytes).map_err(ImportError::Scratch)?;
            let length = bytes.len();
            reader.consume(length);
        }
        Self::whole(copy)
    }

    fn whole(file: File) -> Result<Self> {
        Ok(Self { range: 0..file.metadata()?.len(), file, named: None })
    }

    /// A reader of part of the file. They all share its position, so one is used at a time.
    pub(super) fn reader(&self, range: Range<u64>) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(range.start))?;
        Ok((&self.file).take(range.end.saturating_sub(range.start)))
    }

    /// Up to `length` bytes from the start of the data.
    pub(super) fn head(&self, length: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.reader(self.range.clone())?.take(length).read_to_end(&mut head)?;
        Ok(head)
    }

    /// The format that the file's first bytes or its name give away; `None` for text that could be of either kind.
    pub(super) fn evident_format(&self) -> Result<Option<FileFormat>> {
        let refuse = |what, remedy| Err(ImportError::NotATable { what, remedy });
        match self.head(6)?[..] {
            [b'P', b'A', b'R', b'1', ..b' ', ..] => Ok(Some(FileFormat::Parquet)),
            [b'A', b'R', b'R', b'O', b'W', b'1'] => Ok(Some(FileFormat::Arrow)),
            [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                refuse("a spreadsheet or a zip archive", "save the table as CSV")
            }
            [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
                refuse("compressed", "unpack it, or pipe it in as -")
            }
            _ => Ok(self.named),
        }
    }

    /// The same text as UTF-8 without a byte-order mark. UTF-8 itself is checked later, as it is read.
    pub(super) fn into_utf8(mut self, label: Option<&str>) -> Result<Self> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| ImportError::UnknownEncoding(label.into()))
        };
        let named = label.map_or(Ok(UTF_8), named)?;
        let (encoding, mark_length) = Encoding::for_bom(&self.head(3)?).unwrap_or((named, 0));
        self.range.start = mark_length as u64;
        if encoding != UTF_8 {
            return self.decode(encoding);
        }
        if self.head(2)?.contains(&0) {
            let remedy = "if it is UTF-16, pass --encoding utf-16le or --encoding utf-16be";
            return Err(ImportError::NotATable { what: "not UTF-8 text", remedy });
        }
        Ok(self)
    }

    fn decode(&self, encoding: &'static Encoding) -> Result<Self> {
        let mut reader = BufReader::with_capacity(COPY_BYTES, self.reader(self.range.clone())?);
        let (mut decoder, mut copy) =
            (encoding.new_decoder_without_bom_handling(), scratch_file()?);
        let (mut text, mut line) = (vec![0; COPY_BYTES], 1);
        loop {
            let bytes = reader.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
            reader.consume(read);
            copy.write_all(&text[..written]).map_err(ImportError::Scratch)?;
            line += memchr::memchr_iter(b'\n', &text[..written]).count() as u64;
            match result {
                DecoderResult::Malformed(..) => {
                    return Err(Fault::Encoding { encoding: encoding.name() }.at(Place::Line(line)));
                }
                DecoderResult::InputEmpty if is_last => return Self::whole(copy),
                _ => {}
            }
        }
    }
}

/// A file that disappears when it is closed.
fn scratch_file() -> Result<File> {
    tempfile::tempfile().map_err(ImportError::Scratch)
}
