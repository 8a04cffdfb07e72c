"""RocksDB, capturing by hand; native/src/bin/rocksdb has its settings."""

from .. import programs

NAME = "RocksDB"


def _seconds(**arguments):
    programs.installed()
    return programs.seconds(programs.native("rocksdb"), **arguments)


def write(**arguments):
    return _seconds(task="writes", **arguments)


def write_in_threads(**arguments):
    return _seconds(task="threads", **arguments)
