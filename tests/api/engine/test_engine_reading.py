"""Tables of a Trino as sources."""


def test_a_table_is_read_on_the_engine(api, lake):
    table = lake.table(
        {"n": "integer", "d": "decimal(6,2)", "at": "timestamp(6)"},
        [(1, "1.5", "2024-01-02 03:04:05.000006")],
    )
    job = api.run(
        {"engine": "lake", "steps": [{"name": "t", "op": "read", "connection": "lake", "table": table}]}
    )
    assert api.rows(job) == [{"n": 1, "d": 1.5, "at": "2024-01-02T03:04:05.000006Z"}]
