"""How a notebook shows a model, a tensor and a comparison. Text from a model stays text."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from _circlescope import Error

from ._arrays import Array
from ._graph import Tensor

if TYPE_CHECKING:
    from ._comparison import Comparison, Measures
    from ._opened import Opened

_MOST_ROWS = 40
_CELL = "text-align:left;padding:2px 10px 2px 0"


def _table(rows: Sequence[Iterable[object]], heading: Iterable[str] = ()) -> str:
    def row(cells: Iterable[object], tag: str) -> str:
        texts = (f'<{tag} style="{_CELL}">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(texts)}</tr>"

    body = [row(heading, "th")] if heading else []
    body += [row(cells, "td") for cells in rows[:_MOST_ROWS]]
    if len(rows) > _MOST_ROWS:
        body.append(row([f"and {len(rows) - _MOST_ROWS} more"], "td"))
    return f"<table>{''.join(body)}</table>"


def _type_of(tensor: Tensor) -> str:
    text = f"{tensor.dtype}{list(tensor.shape)}"
    if tensor.quantization is None:
        return text
    scales, zero_points, axis = tensor.quantization
    if len(scales) > 1:
        return f"{text}, {len(scales)} scales along axis {axis}"
    return f"{text}, scale {scales[0]:.6g}, zero point {[*zero_points, 0][0]}"


def model_html(model: Opened, path: str) -> str:
    inputs, outputs = model._session.port_names()
    ports = [
        (side, name, _type_of(tensor))
        for side, names, tensors in [
            ("input", inputs, model.inputs),
            ("output", outputs, model.outputs),
        ]
        for name, tensor in zip(names, tensors, strict=False)
    ]
    counts = Counter(each.opcode for subgraph in model.subgraphs for each in subgraph.operators)
    operators = ", ".join(f"{count} {opcode}" for opcode, count in counts.most_common())
    return (
        f"<b>{escape(os.path.basename(path) or 'Model')}</b> · {model.quantization} · "
        f"{counts.total()} operators{_table(ports)}<p>{escape(operators)}</p>"
    )


def _histogram(numbers: Array) -> str:
    counts, _ = np.histogram(numbers, bins=48)
    bars = "".join(
        f'<rect x="{5 * at}" y="{48 - height:.1f}" width="4" height="{height:.1f}"/>'
        for at, height in enumerate(np.ceil(48 * counts / counts.max()))
    )
    return f'<svg width="240" height="48" fill="#4c8dd6" role="img">{bars}</svg>'


def tensor_html(tensor: Tensor) -> str:
    title = f"<b>{escape(tensor.name or f'tensor {tensor.index}')}</b> · {_type_of(tensor)}"
    try:
        real = tensor.real
    except Error:
        return f"{title}<p>It has no value at this point of the run.</p>"
    values = f"<pre>{escape(np.array2string(real, threshold=24, edgeitems=2, precision=5))}</pre>"
    if real.dtype.kind not in "fiu":
        return title + values
    finite = real[np.isfinite(real)].astype(np.float64)
    if finite.size == 0:
        return title + values
    figures = [finite.min(), finite.max(), finite.mean(), finite.std()]
    row = [*(f"{figure:.5g}" for figure in figures), real.size - finite.size]
    heading = ["min", "max", "mean", "deviation", "NaN or infinite"]
    return title + _table([row], heading) + _histogram(finite) + values


def _decibels(measures: Measures | None) -> str:
    return "" if measures is None or measures.sqnr_db is None else f"{measures.sqnr_db:.1f}"


def comparison_html(comparison: Comparison) -> str:
    colour = {"rounding": "#2e9e5b", "unknown": "#8a8f98"}.get(comparison.outcome, "#d64545")
    tensors = comparison.tensors
    at = next((i for i, each in enumerate(tensors) if each.operator == comparison.culprit), 0)
    rows = [
        (
            "▶" if each.operator == comparison.culprit else "",
            each.operator.index,
            each.operator.opcode,
            each.operator.name,
            each.reference,
            _decibels(each.local),
            _decibels(each.accumulated),
        )
        for each in tensors[max(at - _MOST_ROWS // 2, 0) :]
    ]
    heading = ["", "#", "operator", "name", "reference", "local dB", "accumulated dB"]
    return (
        f'<p style="border-left:4px solid {colour};padding-left:8px"><b>{comparison.outcome}</b>'
        f"<br>{escape(comparison.verdict)}</p>{_table(rows, heading)}"
    )
