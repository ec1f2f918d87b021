"""Storing, listing, previewing and deleting files."""

import hashlib
import random
import time
import uuid

import pytest
from harness import ROOT, eventually
from harness.client import multipart
from harness.wire import Wire, curl, refusal, stored_uploads


def digest(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("size", [1, 65_535, 3_000_001])
def test_bytes_are_stored_unchanged_in_every_form(api, size):
    content = (b"\r\n--" + random.Random(size).randbytes(size))[:size]
    replies = [
        api.request("POST", "/v1/uploads", content, filename="größe.bin"),
        api.request("POST", "/v1/uploads", iter([content[:7], content[7:]]), filename="größe.bin"),
        api.request("POST", "/v1/uploads", *multipart({"file": ("größe.bin", content)})),
    ]
    for reply in replies:
        upload = reply.json
        assert reply.status == 201, reply
        assert (upload["filename"], upload["size"], upload["sha256"]) == ("größe.bin", size, digest(content))
        assert api.get(reply.headers["Location"]).json == upload


def test_curl_uploads_raw_and_as_a_form(api):
    expected = (201, "org.csv", digest((ROOT / "examples/org.csv").read_bytes()))
    for arguments in (
        ["-F", "file=@examples/org.csv", f"{api.url}/v1/uploads"],
        ["--data-binary", "@examples/org.csv", f"{api.url}/v1/uploads?filename=org.csv"],
    ):
        status, upload = curl(*arguments)
        assert (status, upload["filename"], upload["sha256"]) == expected


def test_multipart_may_arrive_a_byte_at_a_time(api):
    body, headers = multipart({"file": "a,b\r\n--1,2\r\n"})
    with Wire(api.url) as wire:
        wire.begin("POST", "/v1/uploads", headers | {"Content-Length": len(body)})
        for byte in body:
            wire.send(bytes([byte]))
            time.sleep(0.002)
        assert wire.reply().json["sha256"] == digest(b"a,b\r\n--1,2\r\n")


def test_multipart_as_other_libraries_write_it_is_read_or_refused_with_the_rule(api):
    body, headers = multipart({"file": "a\n1\n"})
    media_type = headers["Content-Type"]

    def send(body, media_type):
        return api.request("POST", "/v1/uploads", body, {"Content-Type": media_type}).json

    assert send(body, media_type.replace("=", '="') + '"')["size"] == 4
    assert send(body, media_type.replace(";", "; charset=UTF-8;"))["size"] == 4
    assert send(body, media_type + "; charset=UTF-8")["size"] == 4
    assert "give the boundary" in send(body, media_type + "x")["hint"]
    assert send(body.replace(b'"', b""), media_type)["size"] == 4
    assert "needs a name" in send(body.replace(b" name=", b" title="), media_type)["hint"]


def cut_short(parts, missing):
    body, headers = multipart(parts)
    return body[:-missing], headers


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (cut_short({"file": "a\n1\n" * 600_000}, 40), (400, "malformed_request")),
        (cut_short({"file": "a\n1\n"}, 4), (400, "malformed_request")),
        (cut_short({"file": "a\n1\n"}, 2 + len(uuid.uuid4().hex)), (400, "malformed_request")),
        ((b"a\n1\n", {"Content-Type": "multipart/form-data"}), (400, "malformed_request")),
        (multipart({"file": (None, "org.csv")}), (400, "malformed_request")),
        (multipart({"file": "a\n1\n", "other": "b\n2\n"}), (400, "unknown_parameter")),
        (multipart({"file": ""}), (422, "empty_file")),
        ((b"", {}), (422, "empty_file")),
    ],
)
def test_broken_upload_is_refused_and_leaves_nothing(api, pg, form, expected):
    before = stored_uploads(pg)
    assert refusal(api.request("POST", "/v1/uploads", *form)) == expected
    assert stored_uploads(pg) == before


def test_abandoned_upload_leaves_nothing(api, pg):
    before = stored_uploads(pg)
    with Wire(api.url) as wire:
        wire.begin("POST", "/v1/uploads", {"Content-Length": 30_000_000}, b"x" * 20_000_000)
        eventually(lambda: stored_uploads(pg) > before)
    eventually(lambda: stored_uploads(pg) == before)


def test_uploads_are_listed_newest_first_and_deleted(start_daemon):
    api = start_daemon(workers=0).api
    uploads = [api.upload(f"id,parent\n{number},\n") for number in range(5)]
    assert api.pages("/v1/uploads", "uploads", limit=2) == uploads[::-1]

    path = f"/v1/uploads/{uploads[0]['id']}"
    job = api.submit({"upload": uploads[0]["id"]}).json
    assert refusal(api.request("DELETE", path)) == (409, "in_use")
    api.request("POST", f"/v1/jobs/{job['id']}/cancel")
    assert api.request("DELETE", path).status == 204
    assert api.pages("/v1/uploads", "uploads") == uploads[:0:-1]


@pytest.mark.parametrize("name", ["nonsense", "00000000-0000-4000-8000-000000000000"])
def test_missing_upload_is_not_found(api, name):
    for method, suffix in (("GET", ""), ("DELETE", ""), ("GET", "/preview")):
        assert refusal(api.request(method, f"/v1/uploads/{name}{suffix}")) == (404, "not_found")


def test_preview_shows_what_was_detected(api):
    upload = api.upload("code;amount\n" + "".join(f"{number:03};{number},5\n" for number in range(30)))
    preview = api.get(f"/v1/uploads/{upload['id']}/preview").json
    assert preview["read"]["delimiter"] == ";"
    assert preview["columns"] == [{"name": "code", "type": "text"}, {"name": "amount", "type": "decimal"}]
    assert (len(preview["rows"]), preview["row_count"]) == (20, 30)
    assert preview["rows"][7] == {"code": "007", "amount": 7.5}


def test_preview_takes_the_options_of_read(api):
    upload = api.upload("x,NA\ny,z\n")
    path = f"/v1/uploads/{upload['id']}/preview"
    preview = api.get(path, header_row=0, names=["a", "b"], null_values="NA", limit=1).json
    assert preview["rows"] == [{"a": "x", "b": None}]
    misspelt = api.get(path, delimeter=";")
    assert refusal(misspelt) == (400, "unknown_parameter")
    assert '"delimiter"' in misspelt.json["hint"]
    assert refusal(api.get(path, header_row="first")) == (400, "invalid_parameter")
