//! T-SQL and SQL Server's Change Data Capture surface for Rowtide.
