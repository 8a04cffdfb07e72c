//! From fields of text to typed values: what a column's type should be, and what each field means in it.
//!
//! Invariant: no value changes on the way. A column whose fields do not all fit a type exactly is text, and a field
//! with two meanings is refused.

mod conventions;
mod convert;
mod number;
mod profile;
mod reading;
mod shape;

pub(super) use conventions::Conventions;
pub(super) use convert::Converter;
pub(super) use profile::{Origin, Profile};
use reading::Evidence;
pub(super) use reading::looks_like_data;
pub(super) use shape::widen;
