//! Rowtide's change queries: all changes, net changes and feeds, as Arrow.
