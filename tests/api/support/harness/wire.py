"""Clients that the ordinary one cannot stand in for: a bare socket, and curl."""

import http.client
import json
import re
import socket
import subprocess
import urllib.parse

from . import ROOT
from .client import Reply


class Wire:
    """One connection, on which a test sends just the bytes that it wants."""

    def __init__(self, url, receive_buffer=None):
        address = urllib.parse.urlsplit(url)
        self.socket = socket.socket()
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(60)
        self.socket.connect((address.hostname, address.port))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def begin(self, method, path, headers=None, body=b""):
        lines = [f"{name}: {value}\r\n" for name, value in ({"Host": "localhost"} | (headers or {})).items()]
        self.send(f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body)
        return self

    def send(self, data):
        self.socket.sendall(data)

    def send_chunk(self, data):
        self.send(b"%x\r\n%s\r\n" % (len(data), data))

    def response(self):
        """With its body still to be read."""
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self):
        return Reply(self.response())


def curl(*arguments):
    """(status, body), with a JSON body parsed. Paths are relative to the repository."""
    command = ["curl", "-sS", "--noproxy", "*", "-w", "\n%{http_code} %{content_type}", *map(str, arguments)]
    body, _, trailer = subprocess.check_output(command, cwd=ROOT, text=True).rpartition("\n")
    return int(trailer[:3]), json.loads(body) if trailer.endswith("json") else body


def metrics(api):
    """Each sample's value, by its name and labels as they are written."""
    reply = api.get("/metrics")
    assert reply.status == 200, reply
    return {name: float(value) for name, value in re.findall(r"(?m)^([^#].*) (\S+)$", reply.body.decode())}


def refusal(reply):
    return reply.status, (reply.json or {}).get("code")


def stored_uploads(pg):
    """Finished or not."""
    return pg.value("SELECT count(*) FROM espalier.uploads")
