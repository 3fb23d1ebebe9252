"""A language model's prompt, and the generation that a run is then."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

from _circlescope import Error

from ._arrays import Array, array_of
from ._debugging import Debugging
from ._graph import Operator
from ._opened import Path
from ._results import parse
from ._tokens import Generation


class Generating(Debugging):
    def set_prompt(
        self,
        prompt: str | Iterable[int],
        *,
        steps: int = 16,
        tokenizer: Path = "",
        prefill: str = "",
        wires: Mapping[str, str | int] | None = None,
        logits: str | int = "",
    ) -> None:
        """Makes each run a generation from that text or those tokens, until other inputs are set.

        `compare`, `evaluate` and `quantize` then work on tokens too. The options are the command
        line's, with `wires` from inputs to their sources.
        """
        self._session.set_prompt(
            prompt if isinstance(prompt, str) else [operator.index(token) for token in prompt],
            {
                "steps": steps,
                "tokenizer": os.fsencode(tokenizer),
                "prefill": prefill,
                "wires": {name: str(source) for name, source in (wires or {}).items()},
                "logits": str(logits),
            },
        )

    def generate(self, prompt: str | Iterable[int] | None = None, **options: Any) -> Generation:
        """Continues a prompt greedily, past breakpoints. The arguments are `set_prompt`'s."""
        if prompt is not None:
            self.set_prompt(prompt, **options)
        elif options:
            raise TypeError("the options go with a prompt")
        self._require_prompt()
        self.run()
        assert self.generation is not None
        return self.generation

    @property
    def generation(self) -> Generation | None:
        """As far as the run has come; None unless it is one."""
        text = self._session.generation()
        return None if text is None else parse(Generation, text, [])

    def go_to_token(self, position: int) -> Operator | None:
        """Goes on or back to before the turn that takes the token at that position."""
        self._require_prompt()
        return self._move("token", 0, position)

    def attention(self, layer: int = 0) -> Array:
        """How much each token so far has attended to each, as [heads, tokens, tokens].

        Rows are NaN that have not run, or that the history has dropped.
        """
        shares = self._session.attention(layer)
        if shares is None:
            raise Error(f"no attention of layer {layer} is known at this point of the run")
        return array_of(shares)

    @property
    def caches(self) -> dict[str, Array]:
        """By input, as real numbers: what the turns that are done have left."""
        return {name: array_of(cache.real()) for name, cache in self._session.caches().items()}

    def _require_prompt(self) -> None:
        if not self._session.has_prompt():
            raise Error("the inputs are no prompt; see set_prompt")
