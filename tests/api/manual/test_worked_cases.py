"""The worked cases that are kept beside the repository, through their own runner."""

import subprocess
import sys


def test_every_worked_case_passes(api, shared):
    folder = shared / "cases"
    command = [sys.executable, folder / "check.py", api.url, *sorted(folder.glob("*.json"))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
