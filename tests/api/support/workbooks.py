"""Workbooks for tests: through openpyxl, as raw .xlsx parts, and as .xls records."""

import io
import struct
import zipfile

import openpyxl

USUAL = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
STRICT = (
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
    "http://purl.oclc.org/ooxml/officeDocument/relationships",
)


def xlsx(sheets, change=None, **settings):
    """From rows, or {name: rows}. `change` is given the workbook before it is saved."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, value in settings.items():
        setattr(book, name, value)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Staff": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def rewritten(workbook, change):
    """With change(text) applied to each part."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        return zipped({name: change(archive.read(name).decode()) for name in archive.namelist()})


def raw_xlsx(rows, strings="", prolog=""):
    """From the XML inside each row, and inside the list of shared strings."""
    main, links = USUAL
    data = "".join(f"<row>{row}</row>" for row in rows)
    return zipped(
        {
            "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{links}">'
            '<sheets><sheet name="Raw" r:id="one"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": "<Relationships>"
            f'<Relationship Id="one" Type="{links}/worksheet" Target="raw.xml"/></Relationships>',
            "xl/raw.xml": f'{prolog}<worksheet xmlns="{main}"><sheetData>{data}</sheetData></worksheet>',
            "xl/sharedStrings.xml": f'<sst xmlns="{main}">{strings}</sst>',
        }
    )


def record(kind, layout="", *values, tail=b""):
    body = struct.pack(f"<{layout}", *values) + tail
    return struct.pack("<HH", kind, len(body)) + body


def wide_string(text, length_layout="H"):
    units = text.encode("utf-16-le")
    return struct.pack(f"<{length_layout}B", len(units) // 2, 1) + units


def compound_file(stream, name="Workbook"):
    """One stream in 512-byte sectors, after a sector for their table and one for the directory."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    stream = stream.ljust(max(4096, -(-len(stream) // 512) * 512), b"\0")
    table = [0xFFFFFFFD, end, *range(3, len(stream) // 512 + 2), end]

    def entry(title, kind, child, start, size):
        title = title.encode("utf-16-le") + b"\0\0"
        return struct.pack("<64sHBB3I36xIQ", title, len(title), kind, 1, free, free, child, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    directory = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 2, len(stream))
    sectors = header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
    return sectors + directory.ljust(512, b"\0") + stream


XLS_FORMATS = ["General", "dd/mm/yyyy", "00000"]


def xls(sheets, hidden=(), settings=b""):
    """From {name: rows}. A cell is text, a number, (number, one of XLS_FORMATS), or a function that gives
    the records for a row and a column. Shared strings follow one another in Continue records."""
    strings = []

    def cell(row, column, value):
        if callable(value):
            return value(row, column)
        if isinstance(value, str):
            strings.append(value)
            return record(0xFD, "3HI", row, column, 0, len(strings) - 1)
        number, code = value if isinstance(value, tuple) else (value, "General")
        return record(0x203, "3Hd", row, column, XLS_FORMATS.index(code), number)

    def section(kind, records):
        return record(0x809, "2H12x", 0x600, kind) + b"".join(records) + record(0x0A)

    def cells(rows):
        places = ((r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row))
        return [cell(*place) for place in places if place[2] is not None]

    bodies = [section(0x10, cells(rows)) for rows in sheets.values()]

    def head(offset):
        records = [settings]
        records += [record(0x41E, "H", 164 + i, tail=wide_string(code)) for i, code in enumerate(XLS_FORMATS)]
        records += [record(0xE0, "2H16x", 0, 164 + i) for i in range(len(XLS_FORMATS))]
        for name, body in zip(sheets, bodies, strict=True):
            records.append(record(0x85, "IBB", offset, name in hidden, 0, tail=wide_string(name, "B")))
            offset += len(body)
        records.append(record(0xFC, "2I", len(strings), len(strings)))
        return section(5, records + [record(0x3C, tail=wide_string(text)) for text in strings])

    return compound_file(head(len(head(0))) + b"".join(bodies))
