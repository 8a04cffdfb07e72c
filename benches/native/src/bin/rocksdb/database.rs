//! The calls into database.cc.
//!
//! Safety, for every block here: no database or session is ever freed, so their pointers stay
//! valid; a `Slice` has the layout of RocksDB's; and what RocksDB lends is borrowed from the session
//! or only for a callback. RocksDB lets threads share a database, and a session has one owner.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::path::Path;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice<'a>(*const u8, usize, PhantomData<&'a [u8]>);

impl<'a> Slice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len(), PhantomData)
    }

    pub fn bytes(self) -> &'a [u8] {
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

#[repr(usize)]
pub enum Family {
    Rows,
    Changes,
}

type Visitor<'a> = &'a mut dyn FnMut(&[u8]);

unsafe extern "C" {
    fn database_open(path: &Slice) -> *mut c_void;
    fn database_warm(database: *mut c_void, log_bytes: usize);
    fn database_settle(database: *mut c_void);
    fn database_scan(
        database: *mut c_void,
        family: Family,
        visit: extern "C" fn(*mut c_void, &Slice),
        context: *mut c_void,
    );
    fn session_open(database: *mut c_void) -> *mut c_void;
    fn session_get(session: *mut c_void, keys: *const Slice, count: usize, rows: *mut Slice);
    fn session_put(session: *mut c_void, family: Family, key: &Slice, value: &Slice);
    fn session_commit(session: *mut c_void);
}

pub struct Database(*mut c_void);

impl Database {
    pub fn open(path: &Path) -> Self {
        Self(unsafe { database_open(&Slice::new(path.as_os_str().as_encoded_bytes())) })
    }

    pub fn warm(&self, log_bytes: usize) {
        unsafe { database_warm(self.0, log_bytes) }
    }

    pub fn settle(&self) {
        unsafe { database_settle(self.0) }
    }

    /// Visits the values in the order of their keys.
    pub fn scan(&self, family: Family, mut visit: Visitor) {
        extern "C" fn call(context: *mut c_void, value: &Slice) {
            unsafe { (*context.cast::<Visitor>())(value.bytes()) }
        }
        unsafe { database_scan(self.0, family, call, (&raw mut visit).cast()) }
    }

    pub fn session(&self) -> Session {
        Session(unsafe { session_open(self.0) })
    }
}

/// One thread's reads and its write batch.
pub struct Session(*mut c_void);

unsafe impl Send for Session {}

impl Session {
    pub fn get(&mut self, sorted_keys: &[Slice]) -> Vec<Slice<'_>> {
        let mut rows = vec![Slice::new(&[]); sorted_keys.len()];
        unsafe { session_get(self.0, sorted_keys.as_ptr(), rows.len(), rows.as_mut_ptr()) };
        rows
    }

    pub fn put(&mut self, family: Family, key: &[u8], value: &[u8]) {
        unsafe { session_put(self.0, family, &Slice::new(key), &Slice::new(value)) }
    }

    pub fn commit(&mut self) {
        unsafe { session_commit(self.0) }
    }
}
