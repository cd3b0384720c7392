"""The language model: text in, scores for the next speech token out.

The layers are transformers' Qwen2. Its attention is replaced by one over a static cache with a row for each
request, and so does not depend on that library's caches and masks. In half precision the matrices are half,
while the residual stream, the norms, attention and the scores are FP32.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from transformers import AttentionInterface, Qwen2Config, Qwen2Model

from rocready.errors import InputError
from rocready.speech.model.config import QWEN, Config
from rocready.speech.model.replay import Replay
from rocready.speech.model.shapes import padded, rounded
from rocready.speech.model.weights import Take, Tensor
from rocready.tuning.models.pytorch import torch
from rocready.tuning.models.timing import first_line

F = torch.nn.functional
CONTROL_TOKENS = 200  # They follow the speech tokens. Any of them ends a request.
FIRST_CAPACITY = 1024


def _attention(module: Any, *tensors: Any, attend: Callable[..., Tensor], **_: Any) -> tuple[Tensor, None]:
    query, key, value = (each.float() for each in tensors[:3])
    return attend(module.layer_idx, query, key, value).to(tensors[2].dtype), None


AttentionInterface.register("rocready", _attention)


def _norm(weight: Tensor, eps: float, dtype: "torch.dtype", hidden: Tensor) -> Tensor:
    return F.rms_norm(hidden, weight.shape, weight, eps).to(dtype)


def _empty_qwen(config: Config) -> Any:
    try:
        with torch.device("meta"):
            return Qwen2Model(Qwen2Config.from_dict(config.qwen, attn_implementation="rocready")).eval()
    except Exception as error:  # Each release of transformers has its own errors for a bad field.
        raise InputError(f"{QWEN}/config.json does not describe Qwen2: {first_line(error)}") from error


class LanguageModel:
    def __init__(self, take: Take, config: Config, dtype: "torch.dtype", replay: Replay) -> None:
        self._replay, device = replay, replay.device
        self._qwen = model = _empty_qwen(config)
        qwen = model.config
        self.codes, width = config.llm.speech_token_size, qwen.hidden_size
        # Only prompts need this table, a quarter of the weights, so it stays off the GPU.
        self._text = take("llm.model.model.embed_tokens.weight", qwen.vocab_size, width)
        take("llm.model.lm_head.weight", qwen.vocab_size, width)  # For text, which is never written.
        self._speech = take("speech_embedding.weight", self.codes + CONTROL_TOKENS, width).to(device)
        self._scores = take("llm_decoder.weight", self.codes + CONTROL_TOKENS, width).to(device)
        model.embed_tokens, model.rotary_emb = None, type(model.rotary_emb)(qwen).to(device)
        weights = {
            name: take(f"llm.model.model.{name}", *each.shape).to(device, None if "norm" in name else dtype)
            for name, each in model.state_dict().items()
        }
        model.requires_grad_(False).load_state_dict(weights, assign=True)
        for name, module in model.named_modules():
            if name.endswith("norm"):
                output = torch.float32 if module is model.norm else dtype
                module.forward = partial(_norm, module.weight, qwen.rms_norm_eps, output)
        self._heads = qwen.num_key_value_heads, model.layers[0].self_attn.head_dim
        self.release()

    @property
    def text_tokens(self) -> int:
        return len(self._text)

    def release(self) -> None:
        """Forget every request, and give back the cache."""
        self._replay.clear()
        self._cache = self._new_cache(0, 0)

    def reserve(self, rows: int, length: int) -> None:
        """Make room for `rows` requests of `length` positions. The cache doubles, and keeps its content."""
        _, _, had_rows, _, had_length, _ = self._cache.shape
        if rows > had_rows or length > had_length:
            self._replay.clear()
            cache = self._new_cache(
                max(rows, had_rows), rounded(length, least=max(had_length, FIRST_CAPACITY))
            )
            cache[:, :, :had_rows, :, :had_length] = self._cache
            self._cache = cache

    def _new_cache(self, rows: int, length: int) -> Tensor:
        heads, width = self._heads
        return self._scores.new_zeros(len(self._qwen.layers), 2, rows, heads, length, width)

    def read(self, row: int, text: Sequence[int], speech: Sequence[int]) -> Tensor:
        """Start a request in `row`, which then holds its tokens and two marks. Returns the scores."""
        marks = self._speech[torch.tensor([self.codes, self.codes + 2, *speech])]
        prompt = torch.cat([marks[:1], self._text[torch.tensor(text)].to(marks.device), marks[1:]])
        length = rounded(len(prompt), least=32, per_octave=2)
        self.reserve(row + 1, length)
        self._cache[:, :, row] = 0  # A mask hides an earlier request's numbers, but not its NaN.
        return self._replay(self._read, padded(prompt, length), torch.tensor([row, len(prompt) - 1])).cpu()[0]

    def advance(self, rows: dict[int, tuple[int, int]]) -> Tensor:
        """Give each row its next token and that token's position. Returns the scores, indexed by row."""
        length = rounded(1 + max(position for _, position in rows.values()), least=512)
        self.reserve(max(rows) + 1, length)
        count = min(rounded(max(rows) + 1), self._cache.shape[2])
        given = torch.tensor([rows.get(row, (0, 0)) for row in range(count)])
        return self._replay(self._advance, given, length=length).cpu()

    def _read(self, prompt: Tensor, where: Tensor) -> Tensor:
        length = len(prompt)

        def attend(layer: int, query: Tensor, *pair: Tensor) -> Tensor:
            for cache, new in zip(self._cache[layer], pair, strict=True):
                cache[:, :, :length].index_copy_(0, where[:1], new)
            key, value = (each.repeat_interleave(query.shape[1] // each.shape[1], dim=1) for each in pair)
            return F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2)

        hidden = self._layers(prompt[None], torch.arange(length, device=prompt.device)[None], attend)
        return F.linear(hidden[0].index_select(0, where[1:]), self._scores)

    def _advance(self, given: Tensor, *, length: int) -> Tensor:
        count, (heads, width), positions = len(given), self._heads, given[:, 1:]
        unseen = torch.arange(length, device=given.device) > positions
        mask = torch.where(unseen, -torch.inf, 0.0).repeat_interleave(heads, dim=0)[:, None]
        places = positions[:, :, None, None].expand(count, heads, 1, width)

        def attend(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            keys, values = self._cache[layer, :, :count, :, :length]
            keys.scatter_(2, places, key)
            values.scatter_(2, places, value)
            groups = query.reshape(count * heads, -1, width)  # The query heads that share a key head.
            scores = torch.baddbmm(mask, groups, keys.flatten(0, 1).transpose(1, 2), alpha=width**-0.5)
            return torch.bmm(scores.softmax(dim=2), values.flatten(0, 1)).view(count, 1, -1, width)

        hidden = self._layers(F.embedding(given[:, :1], self._speech), positions, attend)
        return F.linear(hidden[:, 0], self._scores)

    def _layers(self, inputs: Tensor, positions: Tensor, attend: Callable[..., Tensor]) -> Tensor:
        return self._qwen(
            inputs_embeds=inputs,
            position_ids=positions,
            attention_mask={"full_attention": None},
            use_cache=False,
            attend=attend,
        ).last_hidden_state
