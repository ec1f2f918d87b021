"""Compressed bodies, and request lines with a whole URL."""

import gzip
import hashlib
import json
import random

import pytest
from harness.client import multipart
from harness.wire import Wire, refusal
from operating import small_job

GZIP = {"Content-Encoding": "gzip"}


def test_a_spec_and_a_form_may_be_compressed(api):
    form, headers = multipart({"file": "id,parent\na,\nb,a\n"})
    for body, sent in (json.dumps(small_job()).encode(), GZIP), (form, headers | GZIP):
        assert api.request("POST", "/v1/jobs", gzip.compress(body), sent, wait="end").status == 200


def test_members_and_pieces_may_end_anywhere(api):
    rng = random.Random(1)
    members = [b"a" * 65536, b"", rng.randbytes(70_000), b"b" * 300_000]
    packed = b"".join(map(gzip.compress, members))
    cuts = sorted({0, 1, len(packed) - 1, len(packed), *rng.sample(range(len(packed)), 30)})
    with Wire(api.url) as wire:
        wire.begin("POST", "/v1/uploads", GZIP | {"Transfer-Encoding": "chunked"})
        for start, end in zip(cuts, cuts[1:], strict=False):
            wire.send_chunk(packed[start:end])
        wire.send_chunk(b"")
        assert wire.reply().json["sha256"] == hashlib.sha256(b"".join(members)).hexdigest()


@pytest.mark.parametrize(
    ("path", "body", "coding", "expected"),
    [
        ("/v1/uploads", b"a,b\n", "gzip", (400, "malformed_request")),
        ("/v1/uploads", gzip.compress(b"a,b\n")[:-3], "gzip", (400, "malformed_request")),
        ("/v1/uploads", b"a,b\n", "br", (415, "unsupported_media_type")),
        ("/v1/jobs", gzip.compress(b" " * (1 << 20)) * 17, "gzip", (413, "spec_too_large")),
    ],
    ids=["plain", "cut", "brotli", "large"],
)
def test_what_cannot_be_unpacked_is_refused(api, path, body, coding, expected):
    assert refusal(api.request("POST", path, body, {"Content-Encoding": coding})) == expected


@pytest.mark.parametrize(
    ("target", "host", "status"),
    [
        ("http://localhost:8080/v1/jobs?limit=1", "other.example", 200),
        ("HTTP://127.0.0.1", "localhost", 200),
        ("http://localhost/v1/jobs?limit=0", "localhost", 400),
        ("http://other.example/v1/jobs", "localhost", 403),
        ("http://localhost:1@other.example/v1/jobs", "localhost", 400),
    ],
)
def test_a_whole_url_is_routed_and_its_host_counts(api, target, host, status):
    with Wire(api.url) as wire:
        assert wire.begin("GET", target, {"Host": host}).reply().status == status
