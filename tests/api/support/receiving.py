"""A webhook's receiver, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from harness import eventually


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` and then with `usual`. The path /slow waits for `released`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Recorder)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.statuses, self.usual = [], [], 204
        self.released = threading.Event()

    def accepted(self, count):
        eventually(lambda: sum(post.status == 204 for post in self.posts) >= count)
        return [post for post in self.posts if post.status == 204]


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/slow":
            server.released.wait(60)
        status = server.statuses.pop(0) if server.statuses else server.usual
        server.posts.append(
            SimpleNamespace(
                path=self.path, headers=self.headers, body=body, json=json.loads(body), status=status
            )
        )
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
