"""Building and calling the programs that are measured."""

import contextlib
import functools
import os
import pathlib
import shutil
import subprocess
import sys

import pyarrow as pa

ROOT = pathlib.Path(__file__).resolve().parents[2]
HOME = (ROOT / "target" / "bench").resolve()
PREFIX = HOME / "conda"

#: The peers that come from conda-forge.
PACKAGES = ["postgresql=18", "rocksdb=11.8", "sqlite=3"]

#: SQLite syncs as the others do, and keeps no statistics on memory, as its authors advise.
SQLITE_FLAGS = "-DHAVE_FDATASYNC=1 -DSQLITE_DEFAULT_MEMSTATUS=0"


def _build(manifest, target, *options):
    command = ["cargo", "build", "--release", "--quiet", "--manifest-path", manifest]
    environment = {**os.environ, "ROCKSDB_PREFIX": str(PREFIX), "LIBSQLITE3_FLAGS": SQLITE_FLAGS}
    subprocess.run([*command, "--target-dir", target, *options], check=True, env=environment)
    return target / "release"


@functools.cache
def _ours():
    packages = ["--package", "rowtide-benches", "--package", "rowtide-cli", "--bins"]
    return _build(ROOT / "Cargo.toml", ROOT / "target", *packages)


def rowtide():
    """Rowtide's driver, as a plain release build."""
    return _ours() / "rowtide-bench"


def command():
    """The `rowtide` command, from the same build."""
    return _ours() / "rowtide"


def installed():
    """The prefix that holds `PACKAGES`."""
    record, wanted = PREFIX / "packages.txt", " ".join(PACKAGES)
    if not record.exists() or record.read_text() != wanted:
        if not shutil.which("micromamba"):
            raise SystemExit("benches/run: RocksDB, PostgreSQL and SQLite's shell need micromamba; put it on the PATH")
        print(f"installing {wanted}", file=sys.stderr)
        shutil.rmtree(PREFIX, ignore_errors=True)
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", PREFIX, *PACKAGES], check=True, stdout=sys.stderr)
        record.write_text(wanted)
    return PREFIX


@functools.cache
def native(name):
    """The peer in native/src/bin, which has a feature of its name."""
    manifest = ROOT / "benches" / "native" / "Cargo.toml"
    return _build(manifest, HOME / "native", "--bin", name, "--features", name) / name


@functools.cache
def library(name):
    """A C file of native/, as a shared library."""
    built = HOME / f"{name}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, ROOT / "benches" / "native" / f"{name}.c"], check=True)
    return built


def _command(program, arguments):
    return [str(program), *(f"{name}={value}" for name, value in arguments.items())]


def output(driver, /, **arguments):
    return subprocess.run(_command(driver, arguments), check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds(program, **arguments):
    """The times that a program prints."""
    return [float(word) for word in output(program, **arguments).split()]


@contextlib.contextmanager
def stream(program, **arguments):
    """The Arrow stream that a program prints."""
    with subprocess.Popen(_command(program, arguments), stdout=subprocess.PIPE) as process:
        yield pa.ipc.open_stream(process.stdout)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
