//! rkyv, always validated before access.

use std::path::Path;

use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::{self, Panic};
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};

use crate::error::{Error, Result};

/// Serializes `value`, which must be smaller than 2 GiB.
pub fn archive(
    value: &impl for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Panic>>,
) -> AlignedVec {
    let Ok(bytes) = rkyv::to_bytes::<Panic>(value);
    bytes
}

/// Validates and deserializes bytes of any alignment; `path` is the file to blame.
pub fn unarchive<T>(bytes: &[u8], path: &Path) -> Result<T>
where
    T: Archive,
    T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>>
        + Deserialize<T, HighDeserializer<rancor::Error>>,
{
    let mut aligned = AlignedVec::<16>::with_capacity(bytes.len());
    aligned.extend_from_slice(bytes);
    rkyv::from_bytes(&aligned)
        .map_err(|_: rancor::Error| Error::corrupt(path, "a stored structure is malformed"))
}
