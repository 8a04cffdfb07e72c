"""The kinds of work. Each module has `rows(bench)`, which lists `Row`s without measuring yet."""
