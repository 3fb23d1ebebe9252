"""The graph of an open model. The other parts of `Model` are built on it."""

import os
from collections.abc import Iterable

import _circlescope
from _circlescope import Error, Value

from ._graph import Obstacle, Operator, Part, Signature, Subgraph, Tensor, View

Path = str | os.PathLike[str]


class Opened:
    def __init__(self, session: _circlescope.Session) -> None:
        self._session = session
        self._subgraphs: list[Subgraph] = []

    @property
    def subgraphs(self) -> list[Subgraph]:
        """In the file's order."""
        model, session = self._session.model(), self._session
        if not self._subgraphs or not self._subgraphs[0]._view.model.is_same(model):

            def value(subgraph: int, tensor: int) -> Value | None:
                return session.value(subgraph, tensor) if session.is_current(model) else None

            view = View(model, value)
            self._subgraphs = [Subgraph(view, i) for i in range(model.subgraph_count())]
        return self._subgraphs

    @property
    def operators(self) -> list[Operator]:
        """Those of the subgraph that a run starts in, in the file's order."""
        return self._main.operators

    @property
    def inputs(self) -> list[Tensor]:
        """What a run takes."""
        return self._main.inputs

    @property
    def outputs(self) -> list[Tensor]:
        """What a run gives."""
        return self._main.outputs

    @property
    def signatures(self) -> dict[str, Signature]:
        """By key."""
        subgraphs = self.subgraphs

        def ports(subgraph: int, indices: dict[str, int]) -> dict[str, Tensor]:
            return {name: subgraphs[subgraph].tensors[index] for name, index in indices.items()}

        return {
            key: Signature(subgraph, ports(subgraph, inputs), ports(subgraph, outputs))
            for key, subgraph, inputs, outputs in _circlescope.signatures(self._session.model())
        }

    @property
    def quantization(self) -> str:
        """How it is quantized, as `info --json` has it: "float", "dynamic_range", "int8"."""
        return _circlescope.quantization_scheme(self._session.model())

    def obstacles(self, target: str = "tflite") -> list[Obstacle]:
        """What that runtime would refuse or get wrong. A Circle model is judged as converted."""
        found = _circlescope.obstacles(self._session.model(), target)
        subgraphs = self.subgraphs
        return [
            Obstacle(None if index < 0 else subgraphs[subgraph].operators[index], kernels, message)
            for subgraph, index, kernels, message in found
        ]

    def tensor(self, name: str) -> Tensor:
        """The first tensor of that name. Raises KeyError if there is none."""
        for subgraph in [self._main, *self.subgraphs]:
            if name in subgraph._tensors_by_name:
                return subgraph._tensors_by_name[name]
        raise KeyError(f"no tensor is called {name!r}")

    def operator(self, name: str) -> Operator:
        """The operator with an output of that name. Raises KeyError if there is none."""
        producer = self.tensor(name).producer
        if producer is None:
            raise KeyError(f"no operator computes {name!r}")
        return producer

    def find(self, query: str) -> list[Operator | Tensor]:
        """What the window's search finds for the query, such as "op:CONV_2D 1x8x8x8"."""
        subgraphs = self.subgraphs
        return [
            subgraphs[subgraph].operators[operator]
            if operator >= 0
            else subgraphs[subgraph].tensors[tensor]
            for subgraph, operator, tensor in self._session.find(query)
        ]

    @property
    def _main(self) -> Subgraph:
        return self.subgraphs[self._session.entry()]

    def _place(self, part: object, kind: type[Part]) -> tuple[int, int]:
        if not isinstance(part, kind):
            wanted = "Operator or Tensor" if kind is Part else kind.__name__
            raise TypeError(f"expected {wanted}, not {type(part).__name__}")
        if not part._view.model.is_same(self._session.model()):
            raise Error(f"{part!r} belongs to another model, or to another version of this one")
        return part.subgraph, part.index

    def _places(self, operators: Iterable[Operator]) -> tuple[int, list[int]]:
        places = [self._place(operator, Operator) for operator in operators]
        if len({subgraph for subgraph, _ in places}) != 1:
            raise Error("it takes at least one operator, and all of one subgraph")
        return places[0][0], list(dict.fromkeys(index for _, index in places))
