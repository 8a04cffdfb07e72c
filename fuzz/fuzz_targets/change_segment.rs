//! Change segments: blocks of changes, and pages of the commit index.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rowtide_fuzz::damage(input, |path| path.extension() == Some("changes".as_ref()));
});
