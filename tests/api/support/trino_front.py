"""A proxy in front of the real Trino, as operators put one there. Tests watch and disturb what passes."""

import contextlib
import http.client
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        front = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = front.intercept(self), b""
        if not status:
            headers = {name: value for name, value in self.headers.items() if name != "Authorization"}
            with contextlib.closing(http.client.HTTPConnection(front.trino, timeout=120)) as trino:
                trino.request(self.command, self.path, body or None, headers)
                response = trino.getresponse()
                status, reply = response.status, response.read()
        if status == 200:
            page = json.loads(reply)
            front.watch(front.statements.setdefault(page["id"], body.decode()), page)
        with contextlib.suppress(OSError):  # a test may have killed the daemon
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    do_GET = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


class Front(ThreadingHTTPServer):
    """`intercept(request)` may give a status to answer with. `watch(statement, page)` sees each reply."""

    def __init__(self, lake, certificate=None, key=None):
        super().__init__(("127.0.0.1", 0), Relay)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.trino = lake.origin.removeprefix("http://")
        self.place = f"127.0.0.1:{self.server_port}/{lake.catalog}/{lake.schema}"
        self.url = f"trino://espalier@{self.place}"
        self.statements = {}
        self.intercept = lambda request: None
        self.watch = lambda statement, page: None
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def when(self, start, states, action):
        """Calls `action` once, when a statement that begins so is in one of the states. Gives its event."""
        done = threading.Event()

        def watch(statement, page):
            if statement.startswith(start) and page["stats"]["state"] in states and not done.is_set():
                action()
                done.set()

        self.watch = watch
        return done
