"""The daemon as a child process."""

import os
import re
import signal
import subprocess
import tempfile

from . import ROOT, eventually
from .client import Client
from .postgres import PROGRAMS

BINARY = os.environ.get("ESPALIER_BINARY", str(ROOT / "build/test/espalier"))
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")


def environment(**settings):
    """Settings by their names in lower case; None leaves one out."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ESPALIER_")}
    settings = {"postgres_bin": PROGRAMS} | settings
    chosen = {f"ESPALIER_{name.upper()}": str(value) for name, value in settings.items() if value is not None}
    return inherited | chosen


class Daemon:
    def __init__(self, *flags, program=BINARY, subcommand=("serve",), user=None, **settings):
        self._log = tempfile.NamedTemporaryFile(prefix="espalier-", suffix=".log")  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, *subcommand, *flags],
            user=user,
            env=environment(**{"listen": "127.0.0.1:0", "workers": 2} | settings),
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )
        try:
            self.url = eventually(self._address, seconds=180)
        except AssertionError:
            self.kill()
            raise
        self.api = Client(self.url, token=str(settings.get("tokens") or "").split(",")[0])

    def _address(self):
        assert self.process.poll() is None, f"the daemon exited:\n{self.log}"
        found = re.search(r"listening on (https?://[\w.:\[\]]+)", self.log)
        return found and found[1]

    @property
    def log(self):
        with open(self._log.name, errors="replace") as file:
            return file.read()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Ends it if it still runs, and fails on a bad exit or a sanitizer's report."""
        status = 0
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            try:
                status = self.process.wait(90)
            except subprocess.TimeoutExpired:
                self.kill()
                status = "a hang"
        report = SANITIZER_REPORT.search(self.log)
        assert not report, self.log[max(report.start() - 500, 0) :][:8000]
        assert status == 0, f"the daemon ended with {status}:\n{self.log[-4000:]}"
