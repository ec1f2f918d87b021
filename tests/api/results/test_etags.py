"""ETag and If-None-Match."""

import pytest
from harness.client import job_path
from stored import expand

ROWS = [("a", ""), ("b", "a"), ("c", "a")]
ROUTES = ["", "/outputs/closure", "/outputs/nodes?format=xlsx", "/outputs/nodes?sort=-level", "/problems"]
ROUTES += ["/cycles", "/nodes?roots=true", "/descendants?node=a", "/ancestors?node=b", "/tree", "/lineage"]
ROUTES += ["/common_ancestors?node=b&node=c", "/tree?format=text"]


def ask(api, path, tag):
    return api.request("GET", path, headers={"If-None-Match": tag})


def test_a_tag_holds_until_the_name_moves_on(api):
    expand(api, ROWS, name="tagged")
    tags = {route: api.get(f"/v1/jobs/tagged{route}").headers["ETag"] for route in ROUTES}
    assert len(set(tags.values())) == len(ROUTES)
    for route, tag in tags.items():
        for sent in (tag, tag.removeprefix("W/"), f'"other", {tag}', "*"):
            reply = ask(api, f"/v1/jobs/tagged{route}", sent)
            assert (reply.status, reply.body, reply.headers["ETag"]) == (304, b"", tag), route
            assert reply.headers["Cache-Control"] == "private, no-cache"
    expand(api, ROWS, name="tagged")
    assert {ask(api, f"/v1/jobs/tagged{route}", tag).status for route, tag in tags.items()} == {200}


@pytest.mark.parametrize("route", ["/tree", "/outputs/nodes"])
def test_a_job_that_another_daemon_deleted_is_not_unchanged(api, pg, start_daemon, route):
    path = job_path(expand(api, ROWS))
    tag = api.get(path + route).headers["ETag"]
    assert start_daemon(database_url=pg.url).api.request("DELETE", path).status == 204
    reply = ask(api, path + route, tag)
    assert (reply.status, reply.headers["ETag"]) == (404, None)


def test_a_job_that_has_not_ended_has_no_tag(start_daemon):
    api = start_daemon(workers=0).api
    reply = ask(api, job_path(api.submit(files={"file": "id,parent\na,\n"}).json), "*")
    assert (reply.status, reply.headers["ETag"], reply.headers["Cache-Control"]) == (200, None, "no-store")
