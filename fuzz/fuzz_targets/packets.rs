//! No bytes from a client panic the server's decoders, or its encoder of the values that they give.
#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    rowtide_server::decode_all(bytes);
    // The same bytes as the payload of one packet, which the fuzzer need not find a header for.
    if let [kind, payload @ ..] = bytes
        && let Ok(len) = u16::try_from(payload.len() + 8)
    {
        let [high, low] = len.to_be_bytes();
        rowtide_server::decode_all(&[&[*kind, 1, high, low, 0, 0, 1, 0], payload].concat());
    }
});
