"""A real Trino, as `scripts/trino` runs it."""

import json
import urllib.request
import uuid
from urllib.parse import urlsplit

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class TrinoError(Exception):
    pass


class Lake:
    """A schema of its own in the catalog of the Trino at `server_url`."""

    def __init__(self, server_url):
        server = urlsplit(server_url)
        self.origin = f"http://{server.hostname}:{server.port}"
        self.catalog = server.path.split("/")[1]
        self.schema = f"test_{uuid.uuid4().hex[:12]}"
        self.url = f"trino://{server.netloc}/{self.catalog}/{self.schema}"
        self.query(f"CREATE SCHEMA {self.schema}")

    def query(self, statement):
        """Its rows as tuples. Decimals, dates and times are text."""
        headers = {
            "X-Trino-User": "tester",
            "X-Trino-Catalog": self.catalog,
            "X-Trino-Schema": self.schema,
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        request = urllib.request.Request(f"{self.origin}/v1/statement", statement.encode(), headers)
        rows = []
        while request:
            with OPENER.open(request, timeout=120) as reply:
                page = json.load(reply)
            if "error" in page:
                raise TrinoError(page["error"]["message"])
            rows += map(tuple, page.get("data", []))
            request = page.get("nextUri")
        return rows

    def table(self, columns, rows):
        """Makes a table from {name: Trino's type} and tuples, and gives its name."""
        name = f"t_{uuid.uuid4().hex[:12]}"
        cells = json.dumps([[None if cell is None else str(cell) for cell in row] for row in rows])
        picks = ", ".join(
            f'CAST(cells[{place}] AS {kind}) AS "{column}"'
            for place, (column, kind) in enumerate(columns.items(), 1)
        )
        source = "UNNEST(CAST(json_parse('{}') AS array(array(varchar))))".format(cells.replace("'", "''"))
        self.query(f"CREATE TABLE {name} AS SELECT {picks} FROM {source} AS given(cells)")
        return name

    def tables(self):
        return {name for (name,) in self.query("SHOW TABLES")}
