//! The log's records, as recovery, a reader and capture decode them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rowtide_fuzz::damage(input, |path| path.extension() == Some("log".as_ref()));
});
