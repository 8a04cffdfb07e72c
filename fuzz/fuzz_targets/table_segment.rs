//! Table segments, and the rows and keys in them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rowtide_fuzz::damage(input, |path| path.extension() == Some("rows".as_ref()));
});
