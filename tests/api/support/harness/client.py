"""An HTTP client for the daemon."""

import functools
import http.client
import json
import urllib.parse
import uuid
from decimal import Decimal

from . import contract


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.type = response.headers.get_content_type()
        self.body = response.read()

    @functools.cached_property
    def json(self):
        return json.loads(self.body) if self.body and self.type.endswith(("/json", "+json")) else None

    @property
    def exact(self):
        """The JSON with every fraction as a Decimal."""
        return json.loads(self.body, parse_float=Decimal)

    def __repr__(self):
        return f"<{self.status} {self.body[:1500].decode(errors='replace')}>"


def multipart(parts):
    """(body, headers) for {name: CSV text, or (file name or None, bytes)}."""
    boundary = uuid.uuid4().hex
    body = []
    for name, content in parts.items():
        filename, data = content if isinstance(content, tuple) else (f"{name}.csv", content)
        named = f'; filename="{filename}"' if filename else ""
        body.append(f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'.encode())
        body += [data.encode() if isinstance(data, str) else data, b"\r\n"]
    body.append(f"--{boundary}--\r\n".encode())
    return b"".join(body), {"Content-Type": f"multipart/form-data; boundary={boundary}"}


def with_query(path, query):
    def spelled(value):
        return (
            [spelled(item) for item in value]
            if isinstance(value, list)
            else json.dumps(value)
            if isinstance(value, bool)
            else value
        )

    encoded = urllib.parse.urlencode(
        {name: spelled(value) for name, value in query.items() if value is not None}, True
    )
    return f"{path}{'&' if '?' in path else '?'}{encoded}" if encoded else path


def job_path(job):
    """For a job, a problem with `job_id`, an id or a name."""
    return "/v1/jobs/" + (job if isinstance(job, str) else job.get("id") or job["job_id"])


class Client:
    def __init__(self, url, token=None):
        self.url = url
        self.token = token

    def request(self, method, path, body=None, headers=None, **query):
        """A dict as the body is sent as JSON."""
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc, timeout=300)
        try:
            connection.request(
                method, with_query(path, query), body.encode() if isinstance(body, str) else body, headers
            )
            reply = Reply(connection.getresponse())
        finally:
            connection.close()
        contract.check(method, path.split("?")[0], reply)
        return reply

    def get(self, path, **query):
        return self.request("GET", path, **query)

    def upload(self, content, filename="file.csv"):
        reply = self.request("POST", "/v1/uploads", content, filename=filename)
        assert reply.status == 201, reply
        return reply.json

    def submit(self, spec=None, files=None, headers=None, **query):
        """The bare reply; it does not wait unless `wait` is given."""
        if not files:
            return self.request("POST", "/v1/jobs", spec, headers, **query)
        body, form_headers = multipart(({"spec": (None, json.dumps(spec))} if spec else {}) | files)
        return self.request("POST", "/v1/jobs", body, form_headers | (headers or {}), **query)

    def run(self, spec=None, files=None, **query):
        reply = self.submit(spec, files, wait="end", **query)
        assert reply.status == 200, reply
        return reply.json

    def fails(self, spec, files, code, **query):
        reply = self.submit(spec, files, wait="end", **query)
        assert reply.status >= 400 and reply.json["code"] == code, reply
        return reply.json

    def pages(self, path, key="rows", exact=False, **query):
        """The items of every page."""
        items, query = [], {"limit": 100_000} | query
        while True:
            reply = self.get(path, **query)
            assert reply.status == 200, reply
            items += (reply.exact if exact else reply.json)[key]
            query["cursor"] = reply.json["next_cursor"]
            if query["cursor"] is None:
                return items

    def rows(self, job, output="result", exact=False, **query):
        return self.pages(f"{job_path(job)}/outputs/{urllib.parse.quote(output)}", exact=exact, **query)

    def tuples(self, job, output="result", *columns, exact=False):
        """Rows as tuples of these columns, or of all."""
        return [tuple(row[name] for name in columns or row) for row in self.rows(job, output, exact)]
