"""A TypeScript client that is generated from openapi.yaml."""

import json
import shutil
import subprocess

from harness import ROOT

COMPILER_OPTIONS = {"strict": True, "target": "es2022", "module": "es2022", "moduleResolution": "bundler"}
RUN = "import {run} from './client.js'; console.log(JSON.stringify(await run(process.argv[1])))"


def test_it_compiles_strictly_and_runs_a_job(api, tmp_path):
    def output_of(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    options = COMPILER_OPTIONS | {"paths": {"api": ["./api.ts"]}, "types": [], "skipLibCheck": True}
    (tmp_path / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    shutil.copy(ROOT / "tests/client/client.ts", tmp_path)
    output_of("node_modules/.bin/openapi-typescript", ROOT / "openapi.yaml", "-o", "api.ts")
    assert (
        "Record<string, never>"
        not in (tmp_path / "api.ts")
        .read_text()
        .split("interface components")[1]
        .split("export type $defs")[0]
    ), "an object schema with no properties needs additionalProperties, or it takes no value"
    output_of("node_modules/.bin/tsc")
    assert json.loads(output_of("node", "--input-type=module", "-e", RUN, api.url)) == {
        "state": "succeeded",
        "steps": ["read", "expand", "sort"],
        "leaves": ["cy", "bo"],
        "tree": ["ada", "bo", "cy"],
        "common": ["ada"],
        "loops": ["x > y > x"],
        "refusal": "unknown_connection",
    }
