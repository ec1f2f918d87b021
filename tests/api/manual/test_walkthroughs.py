"""The tutorial and the recipes, done as they are written.

In a page's `console` blocks, `$ ` starts a command, which goes on to the next line after a backslash or
within double quotes. The lines after it are all that it prints. There `…` stands for any text within a
line, or alone for any number of lines.
"""

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from harness import ROOT
from harness.daemon import BINARY, environment

PAGES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/recipes").glob("*.md"))]


def blocks_of(page, *languages):
    return re.findall(rf"(?ms)^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text())


def commands_of(page):
    """Each command, with the lines that it is shown to print."""
    for entry in re.split(r"(?m)^\$ ", "".join(blocks_of(page, "console")))[1:]:
        command, *shown = entry.splitlines()
        while command.endswith("\\") or command.count('"') % 2:
            command += "\n" + shown.pop(0)
        yield command, shown


def pattern_of(shown):
    def line_pattern(line):
        return "(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"

    return "".join(map(line_pattern, shown))


def copy_examples(folder, daemon):
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    page = folder / "tree.html"
    page.write_text(page.read_text().replace("http://localhost:8080", daemon.url))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_print_what_the_page_shows(daemon, store, tmp_path, page):
    copy_examples(tmp_path, daemon)
    variables = environment(database_url=daemon.pg.url) | {"HR": store.url, "DW": store.url}
    variables["PATH"] = f"{Path(BINARY).parent}{os.pathsep}{variables['PATH']}"
    commands = list(commands_of(page))
    assert commands
    for command, shown in commands:
        arguments = ["bash", "-c", command.replace("localhost:8080", daemon.url)]
        done = subprocess.run(arguments, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        printed = "".join(f"{line.rstrip()}\n" for line in done.stdout.rstrip().splitlines())
        assert re.fullmatch(pattern_of(shown), printed), f"{command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_quoted_specs_are_those_of_the_examples(page):
    files = [path for path in (ROOT / "examples").iterdir() if path.suffix in (".json", ".sql")]
    examples = [" ".join(path.read_text().split()) for path in files]
    for block in blocks_of(page, "json", "sql"):
        assert any(" ".join(block.split()) in example for example in examples), block


@pytest.fixture
def site(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_web_page_unfolds_a_tree_from_another_origin(start_daemon, site, tmp_path):
    daemon = start_daemon(cors_origins=site)
    copy_examples(tmp_path, daemon)
    # More children than one reply holds, and a label that looks like markup.
    team = [f"Person {number}" for number in range(1001)]
    rows = "".join(f"p{number},lead,{name}\n" for number, name in enumerate(team))
    daemon.api.run({"name": "org"}, {"file": f"id,parent,name\ntop,,Ada\nlead,top,<b>Bram</b>\n{rows}"})
    command = ["node", ROOT / "tests/client/unfold.js", f"{site}/tree.html", "Ada", "<b>Bram</b>", team[-1]]
    shown = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout
    assert shown.splitlines() == ["Ada", "<b>Bram</b>", *team]
