"""Building and calling the programs that are measured."""

import contextlib
import functools
import pathlib
import subprocess

import pyarrow as pa

ROOT = pathlib.Path(__file__).resolve().parents[2]
HOME = ROOT / "target" / "bench"


def _build(manifest, target, name, *options):
    command = ["cargo", "build", "--release", "--quiet", "--manifest-path", manifest]
    subprocess.run([*command, "--target-dir", target, "--bin", name, *options], check=True)
    return target / "release" / name


@functools.cache
def rowtide():
    """Rowtide's driver, as a plain release build."""
    return _build(ROOT / "benches" / "Cargo.toml", ROOT / "target", "rowtide-bench")


@functools.cache
def native(name):
    """The peer in native/src/bin, which has a feature of its name."""
    manifest = ROOT / "benches" / "native" / "Cargo.toml"
    return _build(manifest, HOME / "native", name, "--features", name)


def _command(program, arguments):
    return [str(program), *(f"{name}={value}" for name, value in arguments.items())]


def seconds(program, **arguments):
    """The times that a program prints."""
    done = subprocess.run(_command(program, arguments), check=True, stdout=subprocess.PIPE)
    return [float(line) for line in done.stdout.split()]


@contextlib.contextmanager
def stream(program, **arguments):
    """The Arrow stream that a program prints."""
    with subprocess.Popen(_command(program, arguments), stdout=subprocess.PIPE) as process:
        yield pa.ipc.open_stream(process.stdout)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
