"""A throwaway PostgreSQL cluster on a Unix socket."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg2

OWNER = "postgres" if os.geteuid() == 0 else None
PROGRAMS = os.environ.get("POSTGRES_BIN")  # set by scripts/test --postgres


def program(name):
    if PROGRAMS:
        return os.path.join(PROGRAMS, name)
    installed = sorted(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: int(path.parts[-3])
    )
    return str(installed[-1]) if installed else name


class Database:
    """A connection in autocommit, which is made again after a restart."""

    def __init__(self, url):
        self.url = url
        self._connection = None

    def connect(self):
        """A further connection, with transactions."""
        return psycopg2.connect(self.url)

    def execute(self, sql, params=None):
        if not self._connection or self._connection.closed:
            self._connection = self.connect()
            self._connection.autocommit = True
        cursor = self._connection.cursor()
        cursor.execute(sql, params)
        return cursor

    def rows(self, sql, params=None):
        return self.execute(sql, params).fetchall()

    def value(self, sql, params=None):
        return self.rows(sql, params)[0][0]

    def close(self):
        if self._connection:
            self._connection.close()


class Cluster:
    def __init__(self, parent=None, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="espalier-", dir=parent or "/tmp"))
        self.data = self.folder / "data"
        self._numbers = itertools.count(1)
        self._databases = []
        if OWNER:
            shutil.chown(self.folder, OWNER)
        self._run(
            "initdb", "-D", self.data, "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "-A", "trust", "-N"
        )
        defaults = {
            "listen_addresses": "",
            "unix_socket_directories": self.folder,
            "fsync": "off",
            "max_connections": 300,
        }
        with open(self.data / "postgresql.conf", "a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (defaults | settings).items())
        self.start()

    def _run(self, name, *arguments, check=True):
        done = subprocess.run(
            [program(name), *map(str, arguments)], user=OWNER, cwd="/", capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr

    def start(self):
        self._run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-w", "start")

    def stop(self, mode="fast", check=True):
        self._run("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop", check=check)
        for database in self._databases:
            database.close()

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def create_database(self, options=""):
        name = f"test_{next(self._numbers)}"
        administration = Database(self.url("postgres"))
        administration.execute(f"CREATE DATABASE {name} {options}")
        administration.close()
        database = Database(self.url(name))
        database.name = name
        self._databases.append(database)
        return database

    def remove(self):
        self.stop("immediate", check=False)
        shutil.rmtree(self.folder)
