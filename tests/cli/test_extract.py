"""Cutting operators out on the command line."""

from pathlib import Path

from examples import MATMUL


def test_an_operator_with_only_constant_operands_needs_no_inputs(cli):
    cli("optimize", "--bare", "--resolve_customop_matmul", MATMUL, "whole.circle")
    transpose = "head/matmul/transpose"
    cli("extract", "whole.circle", "--from", transpose, "--to", transpose, "-o", "cut.circle")
    assert not Path("cut.inputs.npz").exists()
    cli("run", "cut.circle", "--output", "cut.npz")
    assert cli.arrays("cut.npz")[transpose].shape == (10, 64)
