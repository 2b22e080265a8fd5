"""Times the judge on a decoder with the shapes of an 8-billion-weight Llama."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "fuselens"
LAYERS, TOKENS, WIDTH, HIDDEN, HEADS, WORDS = 32, 2048, 4096, 14336, 32, 128256


class Decoder:
    """With `fused`, SiLU is one call and a division becomes a product. `faulty` names a layer that gets GELU."""

    def __init__(self, fused: bool = False, faulty: int = -1) -> None:
        self.inputs = [f'ids: "i64[{TOKENS}]"', f'mask: "f32[{TOKENS}, {TOKENS}]"']
        self.lines: list[str] = []
        x = self.call("tokens", "embedding.default", self.weight("words", WORDS, WIDTH), "ids")
        for layer in range(LAYERS):
            x = self.layer(x, f"{layer}", fused, "gelu" if layer == faulty else "silu")
        self.result = self.linear("logits", self.normal("last", x), WORDS, WIDTH)

    def call(self, name: str, op: str, *arguments: object) -> str:
        self.lines.append(f"        {name} = torch.ops.aten.{op}({', '.join(map(str, arguments))})")
        return name

    def weight(self, name: str, *shape: int) -> str:
        self.inputs.append(f'p_{name}_weight: "f32{list(shape)}"')
        return f"p_{name}_weight"

    def linear(self, name: str, x: str, rows: int, columns: int) -> str:
        turned = self.call(f"{name}_t", "permute.default", self.weight(name, rows, columns), [1, 0])
        return self.call(name, "mm.default", x, turned)

    def normal(self, name: str, x: str) -> str:
        mean = self.call(f"{name}_mean", "mean.dim", self.call(f"{name}_square", "pow.Tensor_Scalar", x, 2), [-1], True)
        scale = self.call(f"{name}_scale", "rsqrt.default", self.call(f"{name}_safe", "add.Tensor", mean, 1e-5))
        unit = self.call(f"{name}_unit", "mul.Tensor", x, scale)
        return self.call(name, "mul.Tensor", unit, self.weight(name, WIDTH))

    def heads(self, name: str, x: str, order: list[int]) -> str:
        split = self.call(f"{name}_split", "view.default", self.linear(name, x, WIDTH, WIDTH), [TOKENS, HEADS, -1])
        return self.call(f"{name}_heads", "permute.default", split, order)

    def layer(self, x: str, n: str, fused: bool, activation: str) -> str:
        h = self.normal(f"norm{n}", x)
        scores = self.call(f"qk{n}", "bmm.default", self.heads(f"q{n}", h, [1, 0, 2]),
                           self.heads(f"k{n}", h, [1, 2, 0]))
        scores = self.call(f"scaled{n}", *(("mul.Tensor", scores, 0.125) if fused else ("div.Tensor", scores, 8)))
        scores = self.call(f"masked{n}", "add.Tensor", scores, "mask")
        scores = self.call(f"soft{n}", "_softmax.default", scores, -1, False)
        mixed = self.call(f"mixed{n}", "bmm.default", scores, self.heads(f"v{n}", h, [1, 0, 2]))
        mixed = self.call(f"joined{n}", "reshape.default", self.call(f"back{n}", "permute.default", mixed, [1, 0, 2]),
                          [TOKENS, WIDTH])
        x = self.call(f"attended{n}", "add.Tensor", x, self.linear(f"o{n}", mixed, WIDTH, WIDTH))
        h = self.normal(f"post{n}", x)
        gate = self.linear(f"gate{n}", h, HIDDEN, WIDTH)
        if fused:
            gate = self.call(f"act{n}", f"{activation}.default", gate)
        else:
            gate = self.call(f"act{n}", "mul.Tensor", gate, self.call(f"sigmoid{n}", "sigmoid.default", gate))
        gated = self.call(f"gated{n}", "mul.Tensor", gate, self.linear(f"up{n}", h, HIDDEN, WIDTH))
        return self.call(f"out{n}", "add.Tensor", x, self.linear(f"down{n}", gated, WIDTH, HIDDEN))

    def save(self, path: Path) -> Path:
        head = ["class M(torch.nn.Module):", f"    def forward(self, {', '.join(self.inputs)}):"]
        path.write_text("\n".join([*head, *self.lines, f"        return ({self.result},)\n"]))
        return path


def measure(expected: int, *words: object, runs: int = 5) -> tuple[float, int]:
    """The median CPU seconds, and the largest peak in MiB."""
    used = []
    for _ in range(runs):
        child = subprocess.Popen([PROGRAM, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != expected:
            raise SystemExit(f"{words[0]} exited with {child.returncode}, not {expected}")
        used.append(usage)
    return statistics.median(run.ru_utime + run.ru_stime for run in used), max(run.ru_maxrss for run in used) >> 10


def main(folder: Path) -> None:
    plain = Decoder().save(folder / "plain.py")
    print("| Judging an 8B-shaped decoder | CPU time | Peak memory |\n| --- | --- | --- |")
    for title, faulty, code in ("64 sound rewrites", -1, 0), ("one of them wrong", LAYERS - 3, 1):
        later = Decoder(True, faulty).save(folder / "later.py")
        floor, _ = measure(1, "diff", plain, later)
        taken, peak = measure(code, "bisect", plain, later)
        print(f"| `bisect`, {title} | {taken * 1000:.0f} ms; {taken / floor:.0f} times `diff` | {peak} MiB |")
    taken, peak = measure(0, "run", plain, "--verify")
    print(f"| `run --verify` | {taken * 1000:.0f} ms | {peak} MiB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
