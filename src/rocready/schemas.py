"""The JSON schema of what each command prints with `--json`, made from its result types."""

import pkgutil
from typing import Any

import msgspec

from rocready.errors import InputError

RESULTS = {
    "gpus": ("catalog.query:GpusResult", "catalog.query:ReleasesResult"),
    "doctor": (
        "machine:Diagnosis",
        "machine.repair:Repair",
        "machine:Comparison",
        "machine.doctor:CheckList",
    ),
    "explain": ("machine.logs:Explanation",),
    "setup": ("machine.setup:SetupResult",),
    "env": ("machine:Variables", "machine.environment.profiles:Written"),
    "libs list": ("machine.packs:Libraries",),
    "libs install": ("machine.packs:Installed",),
    "libs status": ("machine.packs:Status",),
    "inspect": ("binaries.inspection:Inspection",),
    "audit": ("audit:AuditResult", "audit:Comparison"),
    "port": ("port:PortResult", "verify:VerifiedPort"),
    "hipify": ("port.hipify:HipifyResult",),
    "verify": ("verify:VerifyResult",),
    "conformance": ("conformance:ConformanceReport", "conformance:ProgramList"),
    "kernels": ("tuning.kernels:KernelsResult",),
    "profile": ("tuning.profiles:ProfileResult",),
    "bench": ("tuning.bench.results:Benchmark",),
    "bench speech": ("speech.bench.results:SpeechBenchmark",),
    "bench compare": ("tuning.bench.comparing:Comparison",),
    "bench tune": ("tuning.bench.tuning:Tuning",),
    "speak": ("speech.speaking:Spoken", "speech.self_test:SelfTest", "speech.voices:Voices"),
    "toolchain": ("toolchain:ToolchainResult",),
    "undo": ("journal:UndoResult", "journal:History"),
}
"""Where a command has several, its options choose one. None of these modules imports PyTorch."""


def json_schema(command: str) -> dict[str, Any]:
    """For a command such as `doctor` or `libs list`. It allows unknown keys, which later releases may add."""
    if command not in RESULTS:
        raise InputError(f"there is no schema for {command[:40]!r}: give {', '.join(RESULTS)}")
    types = [pkgutil.resolve_name(f"rocready.{name}") for name in RESULTS[command]]
    references, definitions = msgspec.json.schema_components(types)
    for kind, reference in zip(types, references, strict=True):
        if not kind.__struct_config__.omit_defaults:  # A key with a default is printed all the same.
            definition = definitions[reference["$ref"].rpartition("/")[2]]
            definition["required"] = list(definition["properties"])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"rocready {command} --json",
        "anyOf": list(references),
        "$defs": definitions,
    }
