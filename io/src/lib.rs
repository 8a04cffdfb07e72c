//! Files in and out of a Rowtide store: formats, type inference, sync and export.
