import os

from reference import generated_files


def test_generated_reference_is_current(api):
    for path, text in generated_files(api.get("/v1/steps").json).items():
        if os.environ.get("REWRITE_REFERENCE"):
            path.write_text(text)
        is_current = path.read_text() == text
        assert is_current, f"{path.name} is stale: run scripts/reference"
