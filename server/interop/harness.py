"""A `rowtide serve` of our own on loopback, and a pymssql connection to it."""

import os
import re
import subprocess
from pathlib import Path

import pymssql

PASSWORD = "slack-water-9"


def from_manual(language):
    """The first block in this language of the server's page."""
    page = (Path(__file__).parent / "../../docs/server.md").read_text()
    return page.split(f"```{language}\n")[1].split("```")[0]


class Server:
    def __init__(self, store):
        self.store, self.port = store, 0

    def __enter__(self):
        """Starts it, on the port that it had before if it had one."""
        command = [os.environ["ROWTIDE"], "serve", self.store, "--listen", f"127.0.0.1:{self.port}"]
        environment = {**os.environ, "ROWTIDE_SA_PASSWORD": PASSWORD}
        self.process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        self.port = int(self.process.stderr.readline().rsplit(":", 1)[1])
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.process.stderr.read()

    def connect(self, database="main", **options):
        options = {"autocommit": True, "timeout": 60, **options}
        return pymssql.connect("127.0.0.1", "sa", PASSWORD, database, port=str(self.port), **options)

    def run(self, script, database="main"):
        """Runs a script, and gives the rows of all its results."""
        rows = []
        with self.connect(database) as connection, connection.cursor() as cursor:
            for batch in re.split(r"(?im)^GO\s*$", script):
                cursor.execute(batch)
                while True:
                    rows += cursor.fetchall() if cursor.description else []
                    if not cursor.nextset():
                        break
        return rows
