"""PostgreSQL, with a new cluster for each sample; native/src/bin/postgres has its statements."""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess

from .. import programs, servers

NAME = "PostgreSQL"

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "wal_level": "logical",
    # No checkpoint and no vacuum falls due, and decoded changes stay in memory.
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    "shared_buffers": "512MB",
    "work_mem": "2GB",
}


def _owner(directory):
    """Options for `subprocess`. PostgreSQL refuses to run as root, so root hands it to nobody."""
    if os.geteuid() != 0:
        return {}
    directory.parent.chmod(0o711)
    shutil.chown(directory, "nobody")
    return {"user": "nobody", "extra_groups": [], "group": 65534}


@contextlib.contextmanager
def serve(directory):
    """A server on a cluster that is made before the clock starts."""
    binaries, client = programs.installed() / "bin", programs.native("postgres")
    options = {"cwd": directory, "env": {"LC_ALL": "C"}, **_owner(directory)}
    os.environ["PGPASSWORD"] = secrets.token_urlsafe()
    (directory / "password").write_text(os.environ["PGPASSWORD"])
    login = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password"]
    initdb = [binaries / "initdb", "--encoding=UTF8", "--no-data-checksums", *login, "cluster"]
    subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)

    port = servers.free_port()
    settings = {**SETTINGS, "port": port}
    command = [binaries / "postgres", "-D", "cluster", *(f"--{k}={v}" for k, v in settings.items())]
    # The cluster is thrown away, so it is stopped without a checkpoint.
    with servers.running(command, "ready to accept", signal.SIGQUIT, **options) as started:
        yield servers.Server(client, port, started)


def work_off_backlog(directory, **arguments):
    with serve(directory) as server:
        return server.seconds("backlog", directory=directory, **arguments)
