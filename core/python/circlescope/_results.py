"""Typed objects from the JSON that the command line prints, with its keys as their fields.

Where the JSON has the index of an operator or a tensor, the object has that part.
"""

import dataclasses
import functools
import json
import types
import typing
from typing import Any, TypeVar

from ._graph import Operator, Subgraph, Tensor

Result = TypeVar("Result")


def parse(kind: type[Result], text: str, subgraphs: list[Subgraph], **private: object) -> Result:
    """`private` gives the fields that are no keys."""
    return kind(**_fields(kind, json.loads(text), subgraphs, 0), **private)


@functools.cache
def _keys(kind: Any) -> dict[str, Any]:
    return {name: hint for name, hint in typing.get_type_hints(kind).items() if name[0] != "_"}


def _fields(kind: Any, data: Any, subgraphs: list[Subgraph], subgraph: int) -> dict[str, Any]:
    """Indices are of the subgraph that the object names, or else the nearest one around it."""
    if data.get("subgraph") is not None:
        subgraph = data["subgraph"]
    return {
        key: _convert(hint, data.get(key), subgraphs, subgraph) for key, hint in _keys(kind).items()
    }


def _convert(kind: Any, data: Any, subgraphs: list[Subgraph], subgraph: int) -> Any:
    if data is None:
        return None
    if isinstance(kind, types.UnionType):
        kind = typing.get_args(kind)[0]
    if kind is Operator:
        return subgraphs[subgraph].operators[data]
    if kind is Tensor:
        return subgraphs[subgraph].tensors[data]
    if typing.get_origin(kind) is list:
        return [_convert(typing.get_args(kind)[0], item, subgraphs, subgraph) for item in data]
    if dataclasses.is_dataclass(kind):
        return kind(**_fields(kind, data, subgraphs, subgraph))
    return data
