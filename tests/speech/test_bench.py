import itertools
import json

import jsonschema
import pytest

from rocready.errors import InputError
from rocready.schemas import json_schema
from rocready.speech.bench.running import bench_speech
from rocready.speech.bench.timing import sentences
from rocready.speech.model.engine import SpeechEngine
from rocready.speech.model.language import LanguageModel
from rocready.tuning.bench.comparing import compare
from rocready.tuning.bench.storage import load_run
from support.cli import rocready

QUICK = {"device": "cpu", "size": "tiny", "rounds": 1, "precisions": ["fp32"]}


def test_the_command_measures_each_case_and_saves_a_run_that_compares(tmp_path):
    file = tmp_path / "run.json"
    done = rocready(
        "bench", "speech", "--device", "cpu", "--size", "tiny", "--batch", "1,2", "--rounds", "3", "-o", file
    )
    assert done.returncode == 0, done.stderr
    table = [line.split()[:2] for line in done.stdout.splitlines() if " ms " in line]
    assert table == [["fp32", "1"], ["fp32", "2"], ["bf16", "1"], ["bf16", "2"]]
    jsonschema.validate(saved := json.loads(file.read_text()), json_schema("bench speech"))
    results = saved["results"]
    assert all(
        each["correct"] and each["latency_seconds"] > 0 < each["first_audio_seconds"] for each in results
    )
    assert results[1]["error"] < 1e-5 < results[3]["error"]
    assert [each.verdict for each in compare(load_run(file), load_run(file)).results] == ["no change"] * 4


def test_the_real_time_factor_is_the_time_over_the_audio(model_folder):
    (result,) = bench_speech(**QUICK, batches=[1], model=model_folder).results
    assert result.value == pytest.approx(result.latency_seconds / (next(sentences("tiny")).tokens / 25))


def test_no_length_comes_twice_in_a_default_run():
    assert len({each.tokens for each in itertools.islice(sentences("full"), 7 * 13)}) == 7 * 13


def test_a_batch_that_mixes_up_its_rows_is_reported(monkeypatch):
    advance = LanguageModel.advance
    monkeypatch.setattr(LanguageModel, "advance", lambda *given: advance(*given).flip(0))
    run = bench_speech(**QUICK, batches=[1, 2])
    assert [each.correct for each in run.results] == [True, False]
    assert [each.id for each in run.findings] == ["wrong-result"]


def test_a_batch_that_does_not_fit_is_skipped_and_not_timed_at_half_its_size(monkeypatch):
    advance = SpeechEngine._advance

    def limited(engine, rows, events):
        if len(rows) > 2:
            raise MemoryError
        advance(engine, rows, events)

    monkeypatch.setattr(SpeechEngine, "_advance", limited)
    run = bench_speech(**QUICK, batches=[4, 2])
    assert [each.batch for each in run.results] == [2] and run.ok
    assert [(each.case, each.reason) for each in run.skipped] == [("fp32 batch 4", "out of memory")]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"batches": [0]}, "the batch is from 1"),
        ({"precisions": ["fp8"]}, "unknown precision"),
        ({"precisions": ["fp16"]}, "has no fp16"),
    ],
)
def test_a_bad_call_is_refused(changes, said):
    with pytest.raises(InputError, match=said):
        bench_speech(**QUICK | changes)
