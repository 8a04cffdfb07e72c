//! What stands in for the `arc-swap` crate under loom, which cannot see inside that. Each call is
//! one atomic step, as there; the lock only lets loom try them in every order.

use std::sync::Arc;

use super::Mutex;

/// A pointer that is replaced whole.
pub type ArcSwap<T> = Swap<Arc<T>>;
/// An [`ArcSwap`] that may be empty.
pub type ArcSwapOption<T> = Swap<Option<Arc<T>>>;

/// A value that is read by cloning it.
#[derive(Debug)]
pub struct Swap<P>(Mutex<P>);

#[allow(missing_docs, reason = "each does what its namesake in `arc-swap` does")]
impl<P: Clone> Swap<P> {
    pub fn new(pointer: P) -> Self {
        Self(Mutex::new(pointer))
    }

    pub fn load(&self) -> P {
        self.0.lock().clone()
    }

    pub fn load_full(&self) -> P {
        self.load()
    }

    pub fn store(&self, pointer: P) {
        *self.0.lock() = pointer;
    }

    pub fn rcu<R: Into<P>>(&self, change: impl FnOnce(&P) -> R) {
        let mut pointer = self.0.lock();
        *pointer = change(&pointer).into();
    }
}

impl<T> ArcSwap<T> {
    /// A pointer to `value`.
    pub fn from_pointee(value: T) -> Self {
        Self::new(Arc::new(value))
    }
}

impl<T> ArcSwapOption<T> {
    /// A pointer to nothing.
    pub fn empty() -> Self {
        Self::new(None)
    }
}
