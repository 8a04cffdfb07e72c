//! zstd frames, with a context for each thread: making one takes longer than a page does.

use std::cell::RefCell;

use ::zstd::bulk::{Compressor, Decompressor};
use ::zstd::zstd_safe::get_frame_content_size;

use super::{Result, ensure};

const LEVEL: i32 = 1;

thread_local! {
    static ENCODER: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(LEVEL).ok());
    static DECODER: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn compress(bytes: &[u8]) -> Option<Vec<u8>> {
    ENCODER.with_borrow_mut(|encoder| encoder.as_mut()?.compress(bytes).ok())
}

/// Decodes a frame, which must come to the length of `out`.
pub(super) fn decompress_into(frame: &[u8], out: &mut [u8]) -> Result<()> {
    let len = DECODER.with_borrow_mut(|decoder| decoder.decompress_to_buffer(frame, out));
    ensure(len.is_ok_and(|len| len == out.len()), "a broken zstd page")
}

/// `None` if the frame is broken, or has more than `max_bytes`.
pub(crate) fn decompress(frame: &[u8], max_bytes: usize) -> Option<Vec<u8>> {
    let len = get_frame_content_size(frame).ok()?.filter(|&len| len <= max_bytes as u64)?;
    let mut bytes = vec![0; len as usize];
    decompress_into(frame, &mut bytes).ok().map(|()| bytes)
}
