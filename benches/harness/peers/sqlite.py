"""SQLite with triggers; native/src/bin/sqlite has its settings."""

from .. import programs

NAME = "SQLite with triggers"


def write(**arguments):
    return programs.seconds(programs.native("sqlite"), task="writes", **arguments)


def shape(**arguments):
    if arguments["interface"] == "shell":
        arguments["program"] = programs.installed() / "bin" / "sqlite3"
        arguments["preload"] = programs.library("fsync")
    return programs.output(programs.native("sqlite"), task="shape", **arguments)
