"""For the tests of `expand`: one file, one step called `tree`, and its ports as outputs."""

from harness.client import job_path


def table(lines):
    """CSV text for a table written on one line, with " / " between its rows."""
    return lines.replace(" / ", "\n") + "\n"


def tree_job(text, ports, options, **more):
    """The spec and files. The file's first column is the `id`, or the `child` if it is called so."""
    node = text.partition(",")[0]
    roles = {"child" if node == "child" else "id": node, "parent": "parent"}
    steps = [
        {"name": "src", "op": "read", "file": "src", "header_row": 1},
        {"name": "tree", "op": "expand", "input": "src"} | roles | options,
    ]
    outputs = {"outputs": {port: f"tree.{port}" for port in ports}} if ports else {}
    return {"steps": steps} | outputs | more, {"src": table(text)}


def expand(api, text, *ports, **options):
    return api.run(*tree_job(text, ports, options))


def refuse(api, code, text, *ports, **options):
    return api.fails(*tree_job(text, ports, options), code)


def problems_of(api, job, *columns):
    rows = api.pages(f"{job_path(job)}/problems")
    return [tuple(row[name] for name in columns) for row in rows]


def cycles_of(api, job):
    return api.pages(f"{job_path(job)}/cycles", "cycles")


def summary_of(job):
    return job["steps"][-1]["summary"]
