"""Run the command line as a user would."""

import functools
import json
import os
import subprocess
import sys

import jsonschema

from rocready.schemas import RESULTS, json_schema


def rocready(*args, env=None, cwd=None, timeout=600):
    return subprocess.run(
        [sys.executable, "-m", "rocready", *map(str, args)],
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
    )


def rocready_json(command, *args, status=0, **options):
    done = rocready(command, "--json", *args, **options)
    assert done.returncode == status, done.stdout + done.stderr
    result = json.loads(done.stdout)
    names = [name for name in RESULTS if name.split()[0] == command]
    assert any(_validator(name).is_valid(result) for name in names), list(
        _validator(names[0]).iter_errors(result)
    )
    return result


@functools.cache
def _validator(name):
    return jsonschema.Draft202012Validator(json_schema(name))


def assert_refused(done, cause):
    """Exit 2 with one message that names `cause`, and nothing on stdout."""
    assert (done.returncode, done.stdout) == (2, ""), done.stdout + done.stderr
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
