"""The contestants. Each module has a `NAME`, and the functions of the rows that it takes part in."""
