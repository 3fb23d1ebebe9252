"""How two models differ, as `circlescope diff --json`."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from ._graph import Operator, Subgraph


@dataclass(frozen=True)
class ChangeDetail:
    """One way in which a part differs."""

    aspect: Literal["option", "weights", "quantization", "type", "operand", "name", "version"]
    subject: str
    """The option's name or the operand's role; may be empty."""
    before: str
    after: str
    """Both are empty for many weights, whose difference `text` sums up."""
    text: str


@dataclass(frozen=True)
class Change:
    """A part that only one model has, or that the two have otherwise."""

    kind: Literal["removed", "added", "changed"]
    part: Literal["operator", "input", "output", "subgraph", "signature", "metadata", "model"]
    opcode: str
    name: str
    before: Operator | None
    after: Operator | None
    details: list[ChangeDetail]


@dataclass(frozen=True)
class Diff:
    """All that differs between two models, as far as their files tell."""

    identical: bool
    removed: int
    added: int
    changed: int
    """These three count operators."""
    summary: str
    changes: list[Change] = field(repr=False)


def parse_diff(text: str, before: list[Subgraph], after: list[Subgraph]) -> Diff:
    def operator_at(place: Any, subgraphs: list[Subgraph]) -> Operator | None:
        if place is None or place["operator"] is None:
            return None
        return subgraphs[int(place["subgraph"])].operators[int(place["operator"])]

    def change_of(data: dict[str, Any]) -> Change:
        data["before"] = operator_at(data["before"], before)
        data["after"] = operator_at(data["after"], after)
        data["details"] = [ChangeDetail(**detail) for detail in data["details"]]
        return Change(**data)

    data = json.loads(text)
    data["changes"] = list(map(change_of, data["changes"]))
    return Diff(**data)
