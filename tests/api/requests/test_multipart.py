"""Multipart bodies as .NET, PowerShell, browsers and people write them."""

import hashlib
import random

import pytest
from harness.wire import refusal

CSV = b"id,parent,name\r\na,,Ada\r\nb,a,Bo\r\n"
FORM = {"Content-Type": 'multipart/form-data; boundary="b-1"'}


def part(disposition, content, before=""):
    return (
        f"--b-1\r\n{before}Content-Disposition: form-data; {disposition}\r\n\r\n".encode() + content + b"\r\n"
    )


def form(*parts):
    return b"".join(parts) + b"--b-1--\r\n"


def stored(api, body):
    reply = api.request("POST", "/v1/uploads", body, FORM)
    assert reply.status == 201, reply
    return reply.json["filename"], reply.json["sha256"]


def digest(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize(
    ("disposition", "filename"),
    [
        ("name=file; filename=org.csv; filename*=utf-8''org.csv", "org.csv"),
        (
            "name=file; filename=\"=?utf-8?B?Z3LDtsOfZS5jc3Y=?=\"; filename*=utf-8''gr%C3%B6%C3%9Fe.csv",
            "größe.csv",
        ),
        ('name="file"; filename="=?utf-8?B?Z3LDtsOfZS5jc3Y=?="', "größe.csv"),
        ("filename*=UTF-8'de'gr%C3%B6%C3%9Fe.csv; name=file", "größe.csv"),
        ("name=file; filename=plain.csv; filename*=iso-8859-1''gr%F6%DFe.csv", "plain.csv"),
        ('filename="a; name=b.csv" ; flag; NAME = file ', "a; name=b.csv"),
        (r'name=file; filename="say \"hi\".csv"', 'say "hi".csv'),
        (r'name=file; filename="C:\new\org.csv"', r"C:\new\org.csv"),
        ('name="file";\r\n\tfilename="folded.csv"', "folded.csv"),
    ],
)
def test_names_are_read_however_they_are_written(api, disposition, filename):
    assert stored(api, form(part(disposition, CSV, "Content-Type: text/csv\r\n"))) == (filename, digest(CSV))


PLAIN = form(part("name=file; filename=f.csv", CSV))
FRAMES = {
    "preamble": b"This is a form.\r\n\r\n" + PLAIN,
    "epilogue": PLAIN + b"\r\nThe end.\r\n--b-1\r\n",
    "no last line end": PLAIN[:-2],
    "padded boundary": PLAIN.replace(b"--b-1\r\n", b"--b-1 \t\r\n"),
    "lower case": PLAIN.replace(b"Content-Disposition: ", b"content-disposition:"),
    "bare line feeds": b"--b-1\nContent-Disposition: form-data; name=file; filename=f.csv\n\n"
    + CSV
    + b"\n--b-1--",
}


@pytest.mark.parametrize("frame", FRAMES)
def test_what_surrounds_a_part_is_no_part_of_it(api, frame):
    assert stored(api, FRAMES[frame]) == ("f.csv", digest(CSV))


def test_content_that_is_nearly_a_boundary_survives_any_split(api):
    rng = random.Random(24)
    for _ in range(40):
        content = b"".join(rng.choices([b"\r\n", b"\r", b"\n--b-1x", b"\r\n--b-", b"-", b"\0"], k=8))
        content = content.replace(b"\r\n--b-1", b"\r\n--b-2")
        body = form(part("name=file; filename=f", content))
        cuts = sorted(rng.sample(range(1, len(body)), 30))
        chunks = (body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        assert stored(api, chunks) == ("f", digest(content))


def test_blank_fields_are_not_given(api):
    text = "Content-Type: text/plain; charset=utf-8\r\n"
    body = form(
        part("name=label", b"", text),
        part("name=max_depth", b"", text),
        part("name=name", b"")[:-2],
        part("name=id", b"id", text),
        part('name="extra"; filename=""', b""),
        part("name=file; filename=org.csv; filename*=utf-8''org.csv", CSV),
        part("name=add", b""),
    )
    job = api.request("POST", "/v1/jobs", body, FORM, wait="end").json
    assert api.tuples(job, "nodes", "node_id", "label") == [("a", "Ada"), ("b", "Bo")]


def test_a_blank_item_of_a_list_of_values_is_kept(api):
    values = [part("name=null_values", value) for value in (b"", b"NA", b"")]
    body = form(*values, part("name=file; filename=org.csv", CSV))
    job = api.request("POST", "/v1/jobs", body, FORM, wait="end").json
    assert job["spec"]["steps"][0]["null_values"] == ["", "NA", ""]


@pytest.mark.parametrize(
    "body",
    [
        form(part("name=file; filename=f", b"YSxi", "Content-Transfer-Encoding: base64\r\n")),
        form(part("name=file; filename=f", CSV + b"--b-1 and more")),
        form(part("name=file; filename=f", CSV, "X-Long: " + "x" * 70_000 + "\r\n")),
        form(b"--b-1\r\n\r\nno headers\r\n"),
        form(),
    ],
    ids=["base64", "boundary in content", "long header", "no headers", "no parts"],
)
def test_a_body_that_cannot_be_trusted_is_refused(api, body):
    assert refusal(api.request("POST", "/v1/uploads", body, FORM)) == (400, "malformed_request")


def test_a_damaged_body_is_stored_or_refused(api):
    rng = random.Random(12)
    whole = form(part("name=file; filename=\"=?utf-8?B?w7Y=?=\"; filename*=utf-8''%C3%B6", CSV))
    statuses = set()
    for _ in range(150):
        start = rng.randrange(len(whole))
        noise = rng.choice([b"", b'"', b"\\", b";", b"=", b"'", b"%", b"\0", b"\xff", b"\n", b"\r\n ", b"--"])
        body = whole[:start] + noise + whole[start + rng.randrange(6) :]
        statuses.add(api.request("POST", "/v1/uploads", body, FORM).status)
    assert {201, 400} <= statuses <= {201, 400, 422}
