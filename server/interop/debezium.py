"""Debezium's SQL Server connector follows its tutorial's database, which the argument creates.

After each step, the events so far must rebuild every table exactly.
"""

import datetime
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import PASSWORD, Server, from_manual

DATABASE = "testDB"
KEYS = {"products": "id", "products_on_hand": "product_id", "customers": "id", "orders": "id"}
PATIENCE_SECONDS = 240


class Connector:
    def __init__(self, folder, port):
        self.events, self.log, self.properties = folder / "events", folder / "log", folder / "properties"
        self.events.touch()
        # Of two lines with one key, the later counts.
        self.properties.write_text(from_manual("properties") + f"""
            name=rowtide
            database.port={port}
            database.password={PASSWORD}
            database.names={DATABASE}
            offset.storage=org.apache.kafka.connect.storage.FileOffsetBackingStore
            offset.storage.file.filename={folder}/offsets
            offset.flush.interval.ms=0
            schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory
            schema.history.internal.file.filename={folder}/history
            converter.schemas.enable=false
        """)

    def __enter__(self):
        source = Path(__file__).with_name("Debezium.java")
        command = ["java", "-Dlog4j2.level=INFO", "-XX:TieredStopAtLevel=1", "-cp", os.environ["JARS"] + "/*", source]
        with self.log.open("a") as log:
            self.process = subprocess.Popen([*command, self.properties, self.events], stdin=subprocess.PIPE, stdout=log, stderr=log)
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()

    def changes(self):
        whole_lines = self.events.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event and "op" in event]

    def rebuilt(self):
        tables = {table: {} for table in KEYS}
        for change in self.changes():
            table = change["source"]["table"]
            if change["before"]:
                tables[table].pop(change["before"][KEYS[table]], None)
            if change["after"]:
                tables[table][change["after"][KEYS[table]]] = without_nulls(change["after"])
        return tables


def without_nulls(row):
    """A row from before a column was added lacks it, where the table has NULL."""
    return {name: value for name, value in row.items() if value is not None}


def stored(server):
    def as_debezium(value):
        return (value - datetime.date(1970, 1, 1)).days if isinstance(value, datetime.date) else value

    tables = {}
    with server.connect(DATABASE, as_dict=True) as connection, connection.cursor() as cursor:
        for table, key in KEYS.items():
            cursor.execute(f"SELECT * FROM {table}")
            tables[table] = {row[key]: without_nulls({name: as_debezium(value) for name, value in row.items()}) for row in cursor}
    return tables


def expect_equal(step, server, connector):
    wanted, deadline = stored(server), time.monotonic() + PATIENCE_SECONDS
    while connector.rebuilt() != wanted:
        if time.monotonic() > deadline or connector.process.poll() is not None:
            sys.exit(f"{connector.log.read_text()[-20000:]}\n{step}: the events give\n{connector.rebuilt()}\nbut the tables hold\n{wanted}")
        time.sleep(0.2)
    print(f"debezium, {step}: {len(connector.changes())} events rebuild the tables", flush=True)


def follow(folder, inventory):
    def step(name, script):
        server.run(script, DATABASE)
        expect_equal(name, server, connector)

    with Server(folder / "store") as server:
        server.run(inventory)
        with Connector(folder, server.port) as connector:
            expect_equal("the snapshot", server, connector)
            step("inserts, updates and deletes", """
                BEGIN TRAN
                INSERT customers VALUES (N'Moana', N'Højvande', 'moana@example.com')
                UPDATE products SET weight += 1, description = NULL WHERE id < 104
                DELETE orders WHERE id = 10002
                COMMIT
                DELETE products_on_hand WHERE product_id = 109""")
            step("a key update", "UPDATE products_on_hand SET product_id = 109 WHERE product_id = 101")
        server.run("UPDATE orders SET quantity *= 10", DATABASE)
        with connector:
            expect_equal("its restart", server, connector)
            server.__exit__()
            server.__enter__()
            step("the server's restart", "INSERT orders VALUES ('2027-01-02', 1001, 4, 103)")
            step("a second capture instance", """
                ALTER TABLE customers ADD phone varchar(20)
                UPDATE customers SET first_name = 'Sal' WHERE id = 1001
                EXEC sys.sp_cdc_enable_table 'dbo', 'customers', 'dbo_customers_v2', 0, NULL
                GO
                UPDATE customers SET phone = '555-0100' WHERE id = 1002""".replace("    ", ""))
            step("the first one's end", """
                EXEC sys.sp_cdc_disable_table 'dbo', 'customers', 'dbo_customers'
                INSERT customers VALUES ('Tane', 'Ebb', 'tane@example.com', '555-0101')""")
    operations = [change["op"] for change in connector.changes()]
    assert operations.count("r") == 26, "the snapshot was taken once, and all else came from the stream"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(scratch), Path(sys.argv[1]).read_text())
