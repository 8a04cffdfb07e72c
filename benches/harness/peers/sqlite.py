"""SQLite with triggers; native/src/bin/sqlite.sql has its settings."""

from .. import programs

NAME = "SQLite with triggers"


def write(**arguments):
    return programs.seconds(programs.native("sqlite"), **arguments)[0]
