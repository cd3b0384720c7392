"""The schemas of `--json`. `support.cli.rocready_json` holds the output of every other test to them."""

import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from rocready.schemas import RESULTS, json_schema
from support.cli import rocready, rocready_json
from support.commands import leaves

API = (Path(__file__).parents[1] / "docs/api.md").read_text()


def test_every_command_with_json_has_a_schema():
    with_json = {name for name, each in leaves() if any("--json" in option.opts for option in each.params)}
    assert set(RESULTS) == with_json == set(rocready("schema").stdout.splitlines())
    for name in RESULTS:
        jsonschema.Draft202012Validator.check_schema(json_schema(name))


def test_a_schema_refuses_what_is_wrong():
    schema = json.loads(rocready("schema", "gpus").stdout)
    good = rocready_json("gpus", "780m")
    jsonschema.validate(good, schema)
    for bad in ({"schema": 1, "findings": []}, good | {"gpus": [good["gpus"][0] | {"wavefront": "32"}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(bad, schema)


def test_no_schema_needs_an_extra():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'av', 'soundfile', 'transformers']))\n"
        "from rocready.schemas import RESULTS, json_schema; print(len([*map(json_schema, RESULTS)]))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{len(RESULTS)}\n"


def test_the_documented_functions_exist():
    rows = re.findall(r"^\|[^|]*\| `(rocready[\w.]*)` \| ([^|]*)\|", API, re.MULTILINE)
    assert len(rows) > 15
    for module, names in rows:
        for name in re.findall(r"`(\w+)", names):
            assert callable(pkgutil.resolve_name(f"{module}:{name}"))


def test_the_documented_example_runs(capsys):
    exec(re.findall(r"(?s)```python\n(.*?)```", API)[0])
    assert capsys.readouterr().out.splitlines()[0] == "tensile"
