"""Times the accuracy report, the kernels pipeline, and dumps of XLA and MLIR, on inputs that it writes itself."""

import gzip
import subprocess
import tempfile
import time
from pathlib import Path

from judging import Decoder, measure

HLO_LAYER = """\
  %d.{n} = f32[16,16]{{1,0}} dot(%h.{m}, %w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}{note}
  %t.{n} = f32[16,16]{{1,0}} tanh(%d.{n}){note}
  %h.{n} = f32[16,16]{{1,0}} add({operands}){note}
"""
LOOPS = """func.func @main(%a: memref<{n}x{n}xf32>, %c: memref<{n}x{n}xf32>) -> memref<{n}x{n}xf32> {{
{nests}  return %c : memref<{n}x{n}xf32>
}}
"""
NEST = """  affine.for %i = 0 to {n} {{
    affine.for %j = 0 to {n} {{
      affine.for %k = 0 to {n} {{
        %0 = affine.load %a[%i, %k] : memref<{n}x{n}xf32>
        %1 = affine.load %a[%k, %j] : memref<{n}x{n}xf32>
        %2 = affine.load %c[%i, %j] : memref<{n}x{n}xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        affine.store %4, %c[%i, %j] : memref<{n}x{n}xf32>
      }}
    }}
  }}
"""


def hlo_module(version: int, layers: int = 1850) -> str:
    """Every fourth version swaps the operands of another hundred additions."""
    text = "HloModule m\n\nENTRY %main {\n  %h.0 = f32[16,16]{1,0} parameter(0)\n  %w = f32[16,16]{1,0} parameter(1)\n"
    for n in range(1, layers):
        note = f', metadata={{op_name="jit(model)/transpose(jvp(block_{n}))/attention/projection/dot_general"}}'
        operands = f"%t.{n}, %h.{n - 1}" if n > version // 4 * 100 else f"%h.{n - 1}, %t.{n}"
        text += HLO_LAYER.format(n=n, m=n - 1, operands=operands, note=note)
    return text + f"  ROOT %y = f32[16,16]{{1,0}} negate(%h.{layers - 1})\n}}\n"


def perceptron(half: bool, layers: int = 16, width: int = 4096) -> str:
    """With 1 GiB of weights."""
    lines = [f"%h0: f32[8,{width}] = input", *(f"%p_{n}_weight: f32[{width},{width}] = input" for n in range(layers))]
    for n in range(layers):
        x, w = f"%h{n}", f"%p_{n}_weight"
        if half:
            lines += [f"%x{n} = method half({x})", f"%w{n} = method half({w})", f"%y{n} = torch.mm(%x{n}, %w{n})",
                      f"%m{n} = method float(%y{n})"]
        else:
            lines.append(f"%m{n} = torch.mm({x}, {w})")
        lines.append(f"%h{n + 1} = torch.tanh(%m{n})")
    return "\n".join(["flg 1 fx", *lines, f"return %h{layers}\n"])


def gzip_time(path: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["gzip", "-t", *[path] * 20], check=True)
    return (time.perf_counter() - start) / 20


def written(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def row(title: str, result: tuple[float, int], remark: str = "") -> None:
    print(f"| {title} | {result[0]:.2f} s{'; ' * bool(remark)}{remark} | {result[1]} MiB |", flush=True)


def main(folder: Path) -> None:
    print("| Job | CPU time | Peak memory |\n| --- | --- | --- |")
    wide, narrow = (written(folder / f"{half}.flg", perceptron(half)) for half in (False, True))
    report = measure(0, "accuracy", wide, narrow, runs=1)
    row("`accuracy`, 1 GiB of weights", report, f"{report[0] / measure(0, 'eval', narrow, runs=1)[0]:.1f} evaluations")

    decoder = Decoder().save(folder / "decoder.py")
    fusing = measure(0, "run", decoder, "--passes", "kernels")
    row("`kernels` on the decoder", fusing, f"{fusing[0] / measure(0, 'run', decoder)[0]:.1f} times `default`")

    for version in range(49):
        name = f"module_0000.m.{version:04}.all.after_pass{version}.before_next.txt"
        written(folder / "xla" / name, hlo_module(version))
    packed = written(folder / "module.txt.gz", hlo_module(0))
    reading = measure(0, "info", packed)
    row("Reading 5,550 HLO instructions", reading, f"{reading[0] / gzip_time(packed):.0f} times `gzip -t`")
    size = sum(path.stat().st_size for path in (folder / "xla").iterdir()) / 1e6
    row(f"First graph of 49 such dumps, {size:.0f} MB", measure(0, "info", folder / "xla"))
    row("`bisect` on them", measure(0, "bisect", folder / "xla", runs=1))

    loops = measure(0, "eval", written(folder / "loops.mlir", LOOPS.format(n=300, nests=NEST.format(n=300))))
    row("A product of matrices in affine loops", loops, f"{300 ** 3 / loops[0] / 1e6:.0f} million turns a second")
    dump = "// -----// IR Dump After CSE (cse) //----- //\n" + LOOPS.format(n=4, nests=NEST.format(n=4) * 500)
    log = written(folder / "passes.log", dump * (100_000_000 // len(dump)))
    row("Passes and first graph of a 100 MB MLIR log", measure(0, "info", log, "--graph", 0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
