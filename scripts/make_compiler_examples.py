"""Dumps the bundled examples that come from Inductor, XLA and MLIR into resources/examples. Needs the peers."""

import gzip
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "resources" / "examples"

BLOCK = """import torch


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(64))
        self.up = torch.nn.Linear(64, 128, bias=False)
        self.down = torch.nn.Linear(128, 64, bias=False)

    def forward(self, x):
        normed = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.scale
        hidden = torch.nn.functional.silu(self.up(normed))
        scores = torch.softmax(x + self.down(hidden), -1)
        return scores, scores.sum(0)


with torch.no_grad():
    torch.compile(Block())(torch.randn(32, 64))
"""

ATTENTION = """import jax
import jax.numpy as jnp


def attention(q, k, v):
    with jax.named_scope("scores"):
        scores = q @ k.T / 4
    with jax.named_scope("softmax"):
        weights = jnp.exp(scores - scores.max(-1, keepdims=True))
        weights = weights / weights.sum(-1, keepdims=True)
    return weights @ v


jax.jit(attention).lower(*[jax.ShapeDtypeStruct((8, 16), jnp.float32)] * 3).compile()
"""

LAYER = """func.func @main(%x: tensor<1x4x8xf32>, %w: tensor<1x8x8xf32>, %b: tensor<1x1x8xf32>) -> tensor<1x4x8xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %x, %w, %zero, %zero
    : (tensor<1x4x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  %1 = tosa.add %0, %b : (tensor<1x4x8xf32>, tensor<1x1x8xf32>) -> tensor<1x4x8xf32>
  %2 = tosa.tanh %1 : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  %3 = tosa.add %2, %x : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %3 : tensor<1x4x8xf32>
}
"""
LOWERING = ("builtin.module(func.func(canonicalize,tosa-to-linalg-named,tosa-to-linalg,linalg-fuse-elementwise-ops),"
            "cse,one-shot-bufferize{bufferize-function-boundaries "
            "function-boundary-type-conversion=identity-layout-map},"
            "func.func(convert-linalg-to-affine-loops,affine-loop-fusion))")


def output_of(folder: Path, name: str, source: str, command: list[str], **settings: str) -> str:
    (folder / name).write_text(source)
    done = subprocess.run([*command, name], cwd=folder, env=os.environ | settings, check=True, capture_output=True,
                          text=True)
    return done.stderr


def save(name: str, text: str) -> None:
    """Cuts each absolute path down to its file's name."""
    text = re.sub(r"(?<![\w.)])/(?:[\w.+-]+/)+", "", text)
    (FOLDER / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def changed_modules(folder: Path) -> str:
    """XLA's dumps in one text, without the passes that changed nothing."""
    text, last = "", ""
    for path in sorted(folder.glob("*attention.[0-9]*.txt")):
        module = path.read_text()
        name = path.name.split(".after_")[1].split(".before_")[0]
        if (body := module.partition("\n")[2]) != last:
            text += f"After {name if last else 'lowering'}:\n{module}\n"
            last = body
    return text


def main(folder: Path) -> None:
    logs = "post_grad_graphs,fusion,ir_pre_fusion,ir_post_fusion,output_code"
    save("inductor_block.log.gz",
         output_of(folder, "block.py", BLOCK, [sys.executable], TORCHINDUCTOR_CACHE_DIR=str(folder), TORCH_LOGS=logs))
    output_of(folder, "attention.py", ATTENTION, [sys.executable],
              XLA_FLAGS=f"--xla_dump_to={folder / 'xla'} --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*")
    save("xla_attention.txt.gz", changed_modules(folder / "xla"))
    save("mlir_layer.log.gz", output_of(folder, "layer.mlir", LAYER,
                                        ["mlir-opt-22", f"--pass-pipeline={LOWERING}", "--mlir-print-ir-after-all"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
