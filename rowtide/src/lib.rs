//! An embedded table store whose every commit is also a change stream.
