"""pymssql, mssql-jdbc, FreeTDS and go-sqlcmd each run the tour and send every type back.

A client reads row 1 of each table of samples, and what it read becomes row 2: as a parameter if it
has them, else as the text that it printed. The server then says whether the two are equal.
"""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from harness import PASSWORD, Server, from_manual

HERE = Path(__file__).parent
TOUR = (HERE / "../../examples/tour.sql").read_text()
SAMPLES = [line.split("\t") for line in (HERE / "types.tsv").read_text().splitlines()]
TABLES = [f"sample{number}" for number in range(len(SAMPLES))]
ERROR = re.compile(r"Msg \d+.*(severity|Level) (1[1-9]|2\d)")
# The tour shows "paid" in each of its three results.
TOUR_WORD, TOUR_WORD_COUNT = "paid", 3


def output_of(command, script, **environment):
    environment = {**os.environ, "LC_ALL": "C.UTF-8", **environment}
    done = subprocess.run(command, input=script, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and not ERROR.search(done.stdout + done.stderr), done.stdout + done.stderr
    return done.stdout


def as_binary(printed):
    """go-sqlcmd prints an `image` raw, and FreeTDS prints hex with no prefix."""
    digits = printed.removeprefix("0x")
    return "0x" + (digits if re.fullmatch("[0-9A-Fa-f]+", digits) else printed.encode().hex())


def echo_printed(run):
    """For a client that only prints."""
    printed = run("SET NOCOUNT ON\n" + "".join(f"SELECT v FROM {table}\n" for table in TABLES))
    values = [line.strip() for line in printed.splitlines() if line.strip()]
    assert len(values) == len(SAMPLES), printed
    literals = [
        as_binary(value) if literal.startswith("0x") else f"N'{value}'"
        for value, (_, literal) in zip(values, SAMPLES)
    ]
    run("".join(f"INSERT {table} VALUES (2, {literal})\n" for table, literal in zip(TABLES, literals)))
    return run(TOUR)


def pymssql(server):
    with server.connect(autocommit=False) as connection, connection.cursor() as cursor:
        for table in TABLES:
            cursor.execute(f"SELECT v FROM {table}")
            [value] = cursor.fetchone()
            cursor.execute(f"INSERT {table} VALUES (2, %s)", (bytearray(value) if isinstance(value, bytes) else value,))
        connection.commit()
        cursor.execute("DELETE sample0")
        connection.rollback()
    return "\n".join(" ".join(map(str, row)) for row in server.run(TOUR))


def jdbc(server):
    url = f"jdbc:sqlserver://127.0.0.1:{server.port};user=sa;password={PASSWORD};trustServerCertificate=true"
    [driver] = Path(os.environ["JARS"]).glob("mssql-jdbc-*.jar")
    return output_of(["java", "-cp", driver, HERE / "Jdbc.java", url, *TABLES], TOUR)


def freetds(server):
    command = ["tsql", "-H", "127.0.0.1", "-p", str(server.port), "-U", "sa", "-P", PASSWORD, "-o", "qhf"]
    return echo_printed(lambda script: output_of(command, script + "\nGO\n", TDSVER="7.3"))


def sqlcmd(server):
    def run(command, script):
        return output_of(command, script + "\nGO\n", SQLCMDPASSWORD=PASSWORD)

    shown = from_manual("sh").splitlines()[1]
    assert ",1433" in shown, shown
    command = shlex.split(shown.replace(",1433", f",{server.port}"), comments=True)
    assert "high water" in run(command, "SELECT 'high' + ' water'")
    return echo_printed(lambda script: run([*command, "-N", "true", "-b", "-h", "-1", "-W"], script))


def check(client):
    with tempfile.TemporaryDirectory() as store, Server(store) as server:
        for table, (kind, literal) in zip(TABLES, SAMPLES):
            if client is freetds:
                # tsql prints times to the minute and without an offset. pymssql reads the rest with the same library.
                literal = re.sub(r"(\d\d:\d\d):[^']*", r"\1", literal)
            server.run(f"CREATE TABLE {table} (id int, v {kind})\nGO\nINSERT {table} VALUES (1, {literal})")
        shown = client(server)
        assert shown.count(TOUR_WORD) == TOUR_WORD_COUNT, shown
        for table, (kind, _) in zip(TABLES, SAMPLES):
            rows = server.run(f"SELECT v FROM {table} ORDER BY id")
            assert len(rows) == 2 and rows[0] == rows[1], (client.__name__, kind, rows)
    print(f"{client.__name__}: the tour ran, and {len(SAMPLES)} types came back unchanged")


if __name__ == "__main__":
    for each in pymssql, jdbc, freetds, sqlcmd:
        check(each)
