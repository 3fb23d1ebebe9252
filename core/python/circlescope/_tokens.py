"""What a language model makes of tokens."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Candidate:
    token: int
    piece: str
    probability: float


@dataclass(frozen=True)
class Turn:
    """One run of a signature, on `count` tokens from position `first` on."""

    signature: str
    first: int
    count: int
    candidates: list[Candidate]
    """For the next token, the likeliest first. A prefill has none."""


@dataclass(frozen=True)
class Generation:
    """As `circlescope generate --json`."""

    prompt: list[int]
    tokens: list[int]
    """Those that were added."""
    text: str | None
    """Of both, if there is a tokenizer."""
    ending: Literal["steps", "stop_token", "full_cache", "nan"] | None
    turns: list[Turn] = field(repr=False)
    """Those that are done."""


@dataclass(frozen=True)
class PositionScore:
    """What follows the token at one position. None stands for what is absent or not finite."""

    position: int
    token: int
    top: int | None
    reference_top: int | None
    kl: float | None
    sqnr_db: float | None
    perplexity: float | None
    reference_perplexity: float | None


@dataclass(frozen=True)
class TokenScores:
    """Of a comparison or an evaluation on a prompt."""

    tokens: list[int] = field(repr=False)
    """The prompt, and what the reference has added."""
    prompt_size: int
    top1_agreement: float | None
    mean_kl: float | None
    perplexity: float | None
    reference_perplexity: float | None
    first_divergence: int | None
    """The first position after which the likeliest token is not the reference's."""
    positions: list[PositionScore] = field(repr=False)
