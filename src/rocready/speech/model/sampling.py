"""Choose the next speech token: from the nucleus, or from all others if that would repeat a recent one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rocready.speech.model.config import Sampling


def next_token(
    scores: NDArray[np.float32], earlier: Sequence[int], rules: Sampling, random: np.random.Generator
) -> int:
    """A token that is not allowed has a score of minus infinity."""
    chances = np.exp(scores.astype(np.float64) - scores.max())
    chances /= chances.sum()
    count = min(rules.top_k, len(chances))
    best = np.argpartition(chances, -count)[-count:]
    best = best[np.argsort(-chances[best], kind="stable")]
    nucleus = best[np.cumsum(chances[best]) - chances[best] < rules.top_p]
    token = int(nucleus[np.argmax(_race(chances, random)[nucleus])])
    if list(earlier[-rules.win_size :]).count(token) >= rules.win_size * rules.tau_r:
        chances = scores.astype(np.float64)
        chances[token] = -np.inf
        if np.isfinite(chances.max()):
            token = int(np.argmax(_race(np.exp(chances - chances.max()), random)))
    return token


def _race(chances: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """The largest value falls to each token by its chance.

    Each token has its own draw. So a rounding error, such as a batch brings, changes the winner only in a
    near tie, whereas it would shift every boundary of a cumulative sum.
    """
    return chances / random.standard_exponential(len(chances))
