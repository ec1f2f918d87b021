"""Specs that publish rows, and what the tables hold afterwards."""


def publish(rows, table, mode="replace", connection="dw", **target):
    return {
        "steps": [{"name": "t", "op": "read", "rows": rows}],
        "outputs": {
            "t": {"from": "t", "target": {"table": table, "mode": mode, "connection": connection, **target}}
        },
    }


def content(database, table):
    return database.rows(f"SELECT * FROM {table} ORDER BY 1, 2")
