//! Rows and keys written as plain Rust values.

use super::Value;

/// A row or a key: one scalar, a tuple of up to 16, an array, or a list of [`Value`]s.
pub trait IntoValues<'a> {
    /// Calls `f` with the values in order. Nothing is allocated for them.
    fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R;
}

impl<'a, T: Into<Value<'a>>> IntoValues<'a> for T {
    #[inline]
    fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R {
        f(&[self.into()])
    }
}

impl<'a> IntoValues<'a> for () {
    #[inline]
    fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R {
        f(&[])
    }
}

impl<'a, T: Into<Value<'a>>, const N: usize> IntoValues<'a> for [T; N] {
    #[inline]
    fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R {
        f(&self.map(Into::into))
    }
}

macro_rules! lists {
    ($($list:ty $(where const $length:ident)?),+) => {$(
        impl<'a $(, const $length: usize)?> IntoValues<'a> for $list {
            #[inline]
            fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R {
                f(&self[..])
            }
        }
    )+};
}

lists!(Vec<Value<'a>>, &Vec<Value<'a>>, &[Value<'a>], &[Value<'a>; N] where const N);

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($name:ident $position:tt)*] $next:ident $next_position:tt $($rest:tt)*) => {
        impl<'a, $($name: Into<Value<'a>>,)* $next: Into<Value<'a>>> IntoValues<'a> for ($($name,)* $next,) {
            #[inline]
            fn with_values<R>(self, f: impl FnOnce(&[Value<'a>]) -> R) -> R {
                f(&[$(self.$position.into(),)* self.$next_position.into()])
            }
        }
        tuples!([$($name $position)* $next $next_position] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
