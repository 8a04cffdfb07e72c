"""Servers that last as long as one sample, on loopback."""

import contextlib
import dataclasses
import pathlib
import signal
import socket
import subprocess
import threading
import time

from . import programs


@dataclasses.dataclass(frozen=True)
class Server:
    #: The program that talks to it.
    client: pathlib.Path
    port: int
    #: When its process was started, by `time.perf_counter`.
    started: float

    def seconds(self, task, **arguments):
        return programs.seconds(self.client, task=task, port=self.port, **arguments)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command, ready, stop=signal.SIGTERM, **options):
    """Runs a server, from when its standard error says `ready`. Gives the time of its start."""
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while ready not in said:
                line = process.stderr.readline()
                if not line:
                    raise RuntimeError(f"{command[0]} did not start: {said}")
                said += line
            # A full pipe would stall it.
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield started
        finally:
            process.send_signal(stop)
            process.wait()
