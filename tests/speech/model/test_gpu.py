"""What only a GPU can show. These run on ROCm and CUDA alike."""

import pytest
import torch

from rocready.speech.bench import checking
from rocready.speech.model import seeded
from rocready.speech.model.interface import Audio, Request, Settings
from rocready.speech.model.replay import Replay

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def outputs(networks, batch):
    return [checking.scores(networks, batch), *checking.sound(networks)]


@pytest.mark.parametrize("precision", ["fp32", "fp16", "bf16"])
def test_graphs_give_what_the_cpu_gives(precision):
    engine = seeded.engine("small", Settings("cuda", precision, batch=3))
    engine.warm_up()
    wanted = outputs(seeded.engine("small", Settings("cpu")).networks, 1)
    assert checking.worst_error(outputs(engine.networks, 3), wanted) < checking.TOLERANCE[precision]
    assert all(each._graphs for each in engine.networks._replays) and not engine.take_findings()


def test_graphs_follow_a_cache_that_grows():
    def samples(graphs):
        engine = seeded.engine("small", Settings("cuda", batch=2, graphs=graphs))
        requests = [
            Request("a b", seeded.reference(700), "c", seed=each, tokens=340 + each) for each in range(2)
        ]
        return [torch.from_numpy(each.samples) for each in engine.run(requests) if isinstance(each, Audio)]

    found = samples(True)
    assert len(found) == 2 and checking.worst_error(found, samples(False)) < 1e-4


def test_a_function_that_cannot_be_recorded_still_runs():
    def reads_back(values):
        return values * values.sum().item()

    findings, device = [], torch.device("cuda", 0)
    replay = Replay(device, True, findings.append)
    with torch.cuda.stream(torch.cuda.Stream(device)):
        assert [replay(reads_back, torch.ones(2) * each).tolist() for each in (1, 2, 3)] == [
            [2, 2],
            [8, 8],
            [18, 18],
        ]
        before = torch.cuda.memory_reserved()
        torch.ones(1 << 26, device=device)
        torch.cuda.empty_cache()
    assert [each.id for each in findings] == ["no-graphs"]
    assert torch.cuda.memory_reserved() <= before
