"""XLA through JAX: its dumps compute here what they compute there, and it reads what the writer writes."""
import os
import random
import re
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy
import pytest
from jax import lax
from jaxlib import _hlo

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "resources/python"))
import fuselens as recorder  # noqa: E402

# Each takes and gives f32[4,6].
STEPS = [
    jnp.tanh,
    lambda x: jax.nn.softmax(x * 3, axis=0),
    lambda x: jax.nn.gelu(x) - x.mean(1, keepdims=True),
    lambda x: x @ (x.T @ x) / 24,
    lambda x: jnp.sort(x, axis=1),
    lambda x: jnp.cumsum(x, axis=1),
    lambda x: x + lax.top_k(x, 2)[0][:, 1:],
    lambda x: x[jnp.array([3, 0, 0, 2])],
    lambda x: x.at[jnp.array([1, 1, 2])].add(x[:3]),
    lambda x: jnp.take_along_axis(x, jnp.argmax(x, 1)[:, None], 1) - x,
    lambda x: jnp.pad(x, ((1, 0), (0, 2)), constant_values=0.5)[:4, ::-1][:, 1:7],
    lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (1, 1), "SAME"),
    lambda x: jax.grad(lambda y: lax.reduce_window(y, -jnp.inf, lax.max, (2, 2), (2, 2), "VALID").sum())(x) + x,
    lambda x: lax.conv(x[None, None], x[None, None, :3, :2], (1, 1), "SAME")[0, 0],
    lambda x: lax.scan(lambda carried, row: (carried / 2 + row,) * 2, x[0], x)[1],
    lambda x: lax.cond(x[0, 0] > 0, jnp.sin, jnp.negative, x),
    lambda x: lax.dynamic_update_slice(x, x[:2, :2] * 2, (jnp.argmin(x[:, 0]), 1)),
    lambda x: jnp.where(x > 0.2, x.T.reshape(4, 6), jnp.concatenate([x[2:], x[:2]])),
]


def program_of(seed):
    chosen = random.Random(seed).sample(STEPS, 4)

    def program(x):
        for step in chosen:
            x = step(x)
        return x
    return program


def instructions_in(path):
    """As XLA prints them again, less the numbers that it gives afresh."""
    text = _hlo.hlo_module_from_text(path.read_text()).to_string()
    return sorted(re.sub(r"stack_frame_id=\d+", "", line) for line in text.splitlines() if " = " in line)


@pytest.mark.parametrize("seed", range(int(os.environ.get("XLA_SEEDS", "12"))))
def test_a_recording_is_sound_and_computes_what_jax_does(fuselens, tmp_path, seed):
    program, x = program_of(seed), numpy.random.default_rng(seed).normal(size=(4, 6)).astype("f4")
    dump = recorder.record_jax(program, x, folder=tmp_path / "dump").folder
    (tmp_path / "stable.mlir").write_text(jax.jit(program).lower(x).as_text())
    modules = [next(dump.glob(f"*{end}_optimizations.txt")) for end in ("before", "after")]
    for path in *modules, tmp_path / "stable.mlir":
        fuselens("eval", path, "--inputs", dump / "inputs", "--save", tmp_path / "out")
        numpy.testing.assert_allclose(numpy.load(tmp_path / "out/output_0.npy"), jax.jit(program)(x), 1e-3, 1e-4)
    for path in modules:
        fuselens("convert", path, "-o", tmp_path / "back.hlo")
        assert instructions_in(tmp_path / "back.hlo") == instructions_in(path)
    assert fuselens.json("bisect", dump)["unchecked"] == []


def test_a_reproducer_is_hlo_that_xla_parses(fuselens, tmp_path):
    dump = tmp_path / "dump"
    recorder.record_jax(lambda x: jnp.tanh(x - x.sum(0)) @ x.T, numpy.ones((4, 6), "f4"), folder=dump)
    (fused,) = dump.glob("*.after_fusion.*")
    fused.write_text(fused.read_text().replace(" subtract(", " add("))
    assert fuselens.json("bisect", dump, exits=(1,))["first_bad"]["pass"] == "fusion"
    fuselens("reduce", dump, "-o", tmp_path / "small", exits=(0, 1))
    modules = list((tmp_path / "small").rglob("*.hlo"))
    assert len(modules) >= 2
    for module in modules:
        _hlo.hlo_module_from_text(module.read_text())
