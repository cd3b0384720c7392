"""Whether a device and a precision compute what FP32 on the CPU does."""

from rocready.speech.model import seeded
from rocready.speech.model.network import Networks
from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch
from rocready.tuning.models.timing import relative_error

REFERENCE = "fp32 on the CPU, alone"
TOLERANCE = {"fp32": 1e-3, "fp16": 2e-2, "bf16": 1e-1}


def scores(networks: Networks, batch: int) -> Tensor:
    """Of the language model, for the last of `batch` requests, which all differ in length."""
    language, tokens = networks.language, seeded.reference(8 + batch).tokens.tolist()
    lengths = {row: 8 + batch - 1 - row for row in range(batch)}
    with networks.active():
        language.reserve(batch, 1)
        found = [language.read(row, [1, 2, 3], tokens[:length]) for row, length in lengths.items()][-1:]
        for step in range(4):
            given = {row: (tokens[step], 5 + length + step) for row, length in lengths.items()}
            found.append(language.advance(given)[batch - 1])
        return torch.stack(found)


def sound(networks: Networks) -> list[Tensor]:
    """The flow's output and the vocoder's, each for a fixed input."""
    voice = seeded.reference(8)
    with networks.active():
        mel = networks.flow.mel(voice, seeded.reference(16, 1).tokens.tolist())
        samples = networks.vocoder.samples(torch.tensor(voice.mel, device=networks.device))
        return [mel.cpu(), samples]


def worst_error(found: list[Tensor], wanted: list[Tensor]) -> float:
    return max(relative_error(*pair) for pair in zip(found, wanted, strict=True))
