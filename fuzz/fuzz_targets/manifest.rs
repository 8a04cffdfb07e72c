//! Both manifests, the catalog in one of them, and the durable mark.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rowtide_fuzz::damage(input, |path| path.ends_with("manifest") || path.ends_with("durable"));
});
