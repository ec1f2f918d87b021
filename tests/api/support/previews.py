"""For the tests of the readers: what a file's preview shows."""


def ask(api, content, filename="file", **options):
    return api.get(f"/v1/uploads/{api.upload(content, filename)['id']}/preview", **{"limit": 1000} | options)


class Preview:
    def __init__(self, api, content, filename="file", **options):
        reply = ask(api, content, filename, **options)
        assert reply.status == 200, reply
        self.json = reply.exact
        self.read = self.json["read"]
        self.names = [column["name"] for column in self.json["columns"]]
        self.types = [column["type"] for column in self.json["columns"]]
        self.rows = [list(row.values()) for row in self.json["rows"]]
        self.warnings = {warning["code"]: warning for warning in reversed(self.json["warnings"])}

    def column(self, index):
        return [row[index] for row in self.rows]


def refused(api, content, code, filename="file", **options):
    reply = ask(api, content, filename, **options)
    assert (reply.status, reply.json.get("code")) == (422, code), reply
    return reply.json
