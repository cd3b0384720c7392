import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rocready.speech.model import seeded
from rocready.speech.model.config import Sampling
from rocready.speech.model.sampling import next_token
from rocready.speech.model.shapes import convolved, rounded


@given(st.integers(1, 20_000), st.sampled_from([1, 2, 4]))
def test_rounding_wastes_little_and_is_stable(length, per_octave):
    found = rounded(length, per_octave=per_octave)
    assert length <= found < length * (1 + 1 / per_octave)
    assert rounded(found, per_octave=per_octave) == found


def test_rounding_leaves_few_lengths():
    assert {rounded(each, per_octave=4) for each in range(257, 1025)} == {
        320,
        384,
        448,
        512,
        640,
        768,
        896,
        1024,
    }


@given(st.integers(1, 600), st.integers(1, 9), st.integers(1, 3), st.booleans())
def test_products_give_the_convolution(length, taps, groups, ahead):
    rows = seeded.take("rows", 2, length, 2 * groups).double()
    weight, bias = (
        seeded.take("weight", 3 * groups, 2, taps).double(),
        seeded.take("bias", 3 * groups).double(),
    )
    wide = torch.nn.functional.pad(rows.transpose(1, 2), (0, taps - 1) if ahead else (taps - 1, 0))
    wanted = torch.nn.functional.conv1d(wide, weight, bias, groups=groups).transpose(1, 2)
    torch.testing.assert_close(convolved(rows, weight, bias, ahead=ahead), wanted)


@pytest.mark.parametrize(
    ("earlier", "rules", "wanted"),
    [
        ([], Sampling(), [0, 5 / 9, 0, 1 / 9 * 1.5, 2.5 / 9]),
        ([], Sampling(top_k=2), [0, 2 / 3, 0, 0, 1 / 3]),
        ([1], Sampling(top_k=1), [0.08, 0, 0.12, 0.3, 0.5]),
        ([1, *[0] * 10], Sampling(top_k=1), [0, 1, 0, 0, 0]),
    ],
)
def test_tokens_come_by_their_chances(earlier, rules, wanted):
    scores, random = np.log(np.array([0.04, 0.5, 0.06, 0.15, 0.25], np.float32)), np.random.default_rng(0)
    counts = np.bincount([next_token(scores, earlier, rules, random) for _ in range(3000)], minlength=5)
    assert (counts / 3000).tolist() == pytest.approx(wanted, abs=0.03)
    assert (counts == 0).tolist() == [each == 0 for each in wanted]
