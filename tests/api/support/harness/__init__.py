"""A real PostgreSQL, a real daemon, and a client that holds every reply to openapi.yaml."""

import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]


def eventually(probe, seconds=60):
    """The first true value that probe() gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)
    return value
