//! `HASHBYTES` and the checksums.

use md5::Md5;
use rowtide::types::{Collation, Kind, Type, Value};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use xxhash_rust::xxh3::xxh3_64;

use super::{Definition, MANY};
use crate::scalar::function::Signature;
use crate::scalar::typing::is_string;
use crate::scalar::{Conversion, Function, append_key, check_comparable};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("HASHBYTES", 2, 2, hash_bytes),
    ("CHECKSUM", 1, MANY, |call| checksum(call, None)),
    ("BINARY_CHECKSUM", 1, MANY, |call| checksum(call, Some(Collation::Binary))),
];

fn hash_bytes(mut call: Signature<'_>) -> Result<Function> {
    call.text(0)?;
    if !is_string(call.ty(1)) && call.ty(1).kind() != Kind::Binary {
        return Err(call.invalid(1));
    }
    let to_bytes = Conversion::explicit(call.types[1], Type::Bytes)?;
    call.returns(Type::VarBinary(8000), move |mut a| {
        let input = to_bytes.apply(a.take(1), a.context)?;
        let input = input.as_bytes().unwrap_or_default();
        Ok(match a.text(0).to_ascii_uppercase().as_str() {
            "MD5" => Md5::digest(input).to_vec().into(),
            "SHA" | "SHA1" => Sha1::digest(input).to_vec().into(),
            "SHA2_256" => Sha256::digest(input).to_vec().into(),
            "SHA2_512" => Sha512::digest(input).to_vec().into(),
            old @ ("MD2" | "MD4") => {
                return Err(Error::unsupported(format_args!("the hash {old}")));
            }
            _ => Value::Null,
        })
    })
}

/// Equal arguments give equal sums. Only for arguments of type `int` are they SQL Server's numbers.
fn checksum(call: Signature<'_>, collation: Option<Collation>) -> Result<Function> {
    call.types.iter().try_for_each(|&argument| check_comparable(argument))?;
    let collations: Vec<_> =
        call.types.iter().map(|ty| collation.unwrap_or(ty.collation)).collect();
    let function = call.returns(Type::Int, move |a| {
        let mut key = Vec::new();
        let sum = a.values.iter().zip(&collations).fold(0i32, |sum, (value, &collation)| {
            let term = match *value {
                Value::Null => i32::MAX,
                Value::Int(number) if let Ok(number) = i32::try_from(number) => number,
                _ => {
                    key.clear();
                    append_key(value, collation, &mut key);
                    xxh3_64(&key) as i32
                }
            };
            sum.rotate_left(4) ^ term
        });
        Ok(sum.into())
    })?;
    Ok(function.seeing_null_from(0))
}
