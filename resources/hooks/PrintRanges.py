"""Prints the range of every operator's output, in dalgona's convention.

The class has the file's name. A hook for one kind of operator replaces the default one for it.
"""

from typing import Any

Tensor = dict[str, Any]
"""The keys are name, data (a NumPy array, or None if it is empty), quantparam and is_const."""


def describe(tensor: Tensor) -> str:
    """The range in real numbers, also if the tensor is quantized."""
    data, quantization = tensor["data"], tensor["quantparam"]
    if data is None or data.dtype.kind not in "biuf":
        return "no range"
    low, high = float(data.min()), float(data.max())
    if len(quantization["scale"]) == 1:
        scale, zero_point = quantization["scale"][0], sum(quantization["zero_point"])
        low, high = (low - zero_point) * scale, (high - zero_point) * scale
    return f"{low:.4g} to {high:.4g}"


class PrintRanges:
    def Conv2DPost(
        self,
        name: str,
        input: Tensor,
        filter: Tensor,
        bias: Tensor | None,
        padding: str,
        stride: dict[str, int],
        dilation: dict[str, int],
        output: Tensor,
        fused_act: str,
    ) -> None:
        height, width = filter["data"].shape[1:3]
        print(f"{name!r}: {describe(output)} (Conv2D {height}x{width}, activation {fused_act})")

    def AddPost(self, name: str, x: Tensor, y: Tensor, output: Tensor, fused_act: str) -> None:
        print(f"{name!r}: {describe(output)} (Add of {describe(x)} and {describe(y)})")

    def DefaultOpPost(
        self, name: str, opcode: str, inputs: list[Tensor], outputs: list[Tensor]
    ) -> None:
        print(f"{name!r}: {', '.join(describe(output) for output in outputs)} ({opcode})")
