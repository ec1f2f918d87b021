"""The reader against workflows that Designer saved. Run with -s to see the measured agreement."""

from xml.etree import ElementTree

import pytest
from workflows import post, trace

# The kinds whose fields depend on data keep their cached lists, as do macros that are not supplied.
NAMED_BY_DATA = {"DbFileInput", "MacroInput", "DynamicInput", "CrossTab", "DynamicRename", "XMLParse"}


@pytest.fixture(scope="module")
def samples(shared):
    paths = sorted((shared / "data/alteryx").rglob("*.yx[mw][dcz]"))
    assert len(paths) == 60
    return paths


def strip_caches(root, is_ordinary):
    """Removes the cached lists of ordinary tools, and returns those on wired anchors."""
    wired = {
        (origin.get("ToolID"), origin.get("Connection")) for origin in root.iterfind("Connections/*/Origin")
    }
    cached = {}
    for node in root.iter("Node"):
        for cache in node.findall("Properties/MetaInfo") if is_ordinary(node.get("ToolID")) else []:
            node.find("Properties").remove(cache)
            anchor = node.get("ToolID"), cache.get("connection")
            if anchor in wired:
                cached[anchor] = [field.get("name") for field in cache.iterfind("RecordInfo/Field")]
    return cached


def test_inferred_fields_agree_with_designer(api, samples):
    total, misses = 0, []
    for path in samples:
        tools = trace(api, path.read_bytes()).tools
        ordinary = {
            key for key, tool in tools.items() if tool["understood"] and tool["kind"] not in NAMED_BY_DATA
        }
        root = ElementTree.parse(path).getroot()
        cached = strip_caches(root, ordinary.__contains__)
        inferred = trace(api, ElementTree.tostring(root))
        total += len(cached)
        for (tool, anchor), names in cached.items():
            if inferred.fields(tool, anchor) != names:
                misses.append((path.name, tool, tools[tool]["kind"], names, inferred.fields(tool, anchor)))
    print(f"\n{total - len(misses)} of {total} wired anchors agree", *misses, sep="\n")
    assert total > 250 and len(misses) <= 0.03 * total


def test_every_sample_is_documented_with_its_macros(api, samples):
    unknown = set()
    for path in samples:
        text = path.read_text()
        macros = {other.name: other.read_bytes() for other in samples if other.suffix == ".yxmc"}
        traced = trace(api, path.read_bytes(), macros if ".yxmc" in text else None, filename=path.name)
        wires = {(wire["from"], wire["to"]) for wire in traced.json["connections"] if not wire.get("loop")}
        assert all(tool["action"] for tool in traced.tools.values()), path
        assert all(traced.tools[a]["order"] < traced.tools[b]["order"] for a, b in wires), path
        assert all(set(zip(flow, flow[1:], strict=False)) <= wires for flow in traced.json["flows"]), path
        assert len(set(traced.flows)) == min(traced.json["flow_count"], 1000), path
        assert traced.json["flow_count"] > 0, path
        assert all(entry["origins"] for entry in traced.json["lineage"]), path
        unknown |= {tool["kind"] for tool in traced.tools.values() if not tool["understood"]}
    assert unknown == {"Advanced Join.yxmc"}


@pytest.mark.parametrize("form", ["csv", "xlsx", "mermaid", "dot"])
def test_samples_are_written_in_every_format(api, samples, form):
    for path in samples[::4]:
        assert post(api, path.read_bytes(), format=form).status == 200, path
