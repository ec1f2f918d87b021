"""The product as people get it: scripts/run, the README's commands, the installed program and the package."""

import re
import subprocess

import pytest
from harness import ROOT
from harness.daemon import Daemon, environment

ORG = {"file": (ROOT / "examples/org.csv").read_text()}


def run(*command, cwd=ROOT, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def package():
    run("scripts/package")
    return max((ROOT / "build/package").glob("*.deb"), key=lambda path: path.stat().st_mtime)


def check_main_job(program, cluster):
    daemon = Daemon(program=program, database_url=cluster.create_database().url)
    try:
        job = daemon.api.run(files=ORG)
        assert (job["outputs"]["closure"]["rows"], job["cycles"]) == (36, 1)
        assert b"<html" in daemon.api.get("/").body
    finally:
        daemon.stop()


def test_every_command_in_the_readme_works(package, tmp_path):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
    first, *others = [line.split("  #")[0].strip() for line in "".join(blocks).splitlines()]
    # This test is part of that command.
    others.remove("scripts/test")
    daemon = Daemon(program=ROOT / first, subcommand=(), data_dir=tmp_path)
    try:
        printed = ""
        for command in others:
            command = command.replace("localhost:8080", daemon.url).replace("curl ", "curl --fail-with-body ")
            printed += run("bash", "-c", command, env=environment(data_dir=tmp_path))
    finally:
        daemon.stop()
    assert "ancestor_id,descendant_id,distance" in printed
    assert '"loop":["E013","E014","E015","E013"]' in printed
    assert "espalier_results" in printed


def test_the_installed_program_runs_the_main_job(package, cluster, tmp_path):
    run("cmake", "--install", "build/release", "--prefix", tmp_path)
    assert (tmp_path / "share/man/man1/espalier.1").exists()
    check_main_job(tmp_path / "bin/espalier", cluster)


def test_the_package_runs_the_main_job(package, cluster, tmp_path):
    run("dpkg-deb", "--extract", package, tmp_path)
    assert "libpq5" in run("dpkg-deb", "--field", package, "Depends")
    assert (tmp_path / "etc/default/espalier").stat().st_mode & 0o777 == 0o600
    unit = (tmp_path / "lib/systemd/system/espalier.service").read_text()
    check_main_job(tmp_path / re.search(r"ExecStart=/(\S+)", unit)[1], cluster)


def test_the_images_health_check_follows_the_daemon(start_daemon):
    daemon = start_daemon(tokens="secret")
    check = {
        "args": [ROOT / "docker/healthcheck"],
        "env": environment(listen=daemon.url),
        "capture_output": True,
    }
    assert subprocess.run(**check).returncode == 0
    daemon.stop()
    assert subprocess.run(**check).returncode != 0
