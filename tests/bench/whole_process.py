"""Times whole runs of the program against flat dot and gunzip. Usage: whole_process.py [MEDIUM.gz LARGE.gz]

The two files are gzipped print_readable() dumps. Without them, a transformer of 4,000 nodes and one of 30,000 are made.
"""

import gzip
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "fuselens"


def transformer(nodes: int, changed_layers: int = 0, rewritten_layers: int = 0) -> str:
    """Every layer reads the same mask and rotation, as a real decoder's do; those long edges are what slow dot.

    The leading `changed_layers` compute something else, and the leading `rewritten_layers` the same in another way.
    """
    lines: list[str] = []
    inputs = ["x", "mask", "angle"]

    def call(op: str, *operands: str) -> str:
        name = f"{op.split('.')[0]}_{len(lines)}"
        lines.append(f'        {name}: "f32[64, 64]" = torch.ops.aten.{op}({", ".join(operands)})')
        return name

    def linear(value: str) -> str:
        inputs.append(f"p_weight_{len(inputs)}")
        weight = call("permute.default", inputs[-1], "[1, 0]")
        return call("mm.default", call("view.default", value, "[64, 64]"), weight)

    def rotated(value: str) -> str:
        return call("add.Tensor", call("mul.Tensor", value, cos), call("mul.Tensor", call("neg.default", value), sin))

    def normal(value: str) -> str:
        square = call("mul.Tensor", value, value) if rewritten_layers > 0 else call("pow.Tensor_Scalar", value, "2")
        return call("mul.Tensor", value, call("rsqrt.default", call("add.Tensor", square, "1")))

    x, cos, sin = "x", call("cos.default", "angle"), call("sin.default", "angle")
    while len(lines) + len(inputs) < nodes:
        h = normal(x)
        scores = call("add.Tensor", call("mm.default", rotated(linear(h)), rotated(linear(h))), "mask")
        attention = call("_softmax.default", scores, "-1", "False")
        x = call("add.Tensor", x, linear(call("mm.default", attention, linear(h))))
        h = normal(x)
        gate = call("tanh.default" if changed_layers > 0 else "sigmoid.default", linear(h))
        x = call("add.Tensor", x, linear(call("mul.Tensor", gate, linear(h))))
        changed_layers -= 1
        rewritten_layers -= 1
    signature = ", ".join(f'{name}: "f32[64, 64]"' for name in inputs)
    head = ["class M(torch.nn.Module):", f"    def forward(self, {signature}):"]
    return "\n".join([*head, *lines, f"        return ({x},)\n"])


def seconds(*words: object, runs: int = 7) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def against_dot(dump: Path, folder: Path) -> str:
    ours = seconds(PROGRAM, "render", dump, "-o", folder / "drawing.json")
    defined: set[str] = set()
    edges = []
    for name, rest in re.findall(r"^ {8}(\w+)\b.*? = (.*?)(?:;|$)", gzip.decompress(dump.read_bytes()).decode(), re.M):
        edges += [f'"{word}"->"{name}"' for word in re.findall(r"[(\[ ](\w+)", rest) if word in defined]
        defined.add(name)
    source = "digraph{node[shape=box];" + ";".join(edges) + "}"
    start = time.perf_counter()
    try:
        subprocess.run(["dot", "-Tplain"], input=source.encode(), capture_output=True, check=True, timeout=300 * ours)
    except subprocess.TimeoutExpired:
        return f"{ours * 1000:.0f} ms; flat dot was stopped at 300 times that"
    return f"{ours * 1000:.0f} ms; flat dot took {(time.perf_counter() - start) / ours:.0f} times that"


def main(folder: Path, given: list[str]) -> None:
    dumps = [Path(name) for name in given] or [folder / "4000.txt.gz", folder / "30000.txt.gz"]
    for dump in [] if given else dumps:
        dump.write_bytes(gzip.compress(transformer(int(dump.name.split(".")[0])).encode()))
    medium, large = dumps
    print("| Whole process | Result |\n| --- | --- |")
    print(f"| Open and lay out {medium.name} | {against_dot(medium, folder)} |")
    floor = seconds("gzip", "-t", large)
    commands = {"lay out": ["render", "-o", str(folder / "drawing.json")], "run `default` on": ["run"]}
    for work, words in commands.items():
        taken = seconds(PROGRAM, *words, large)
        print(f"| Open and {work} {large.name} | {taken * 1000:.0f} ms; {taken / floor:.0f} times `gzip -t` |")

    (folder / "dumps").mkdir()
    for index in range(200):
        (folder / "dumps" / f"{index}_pass.txt").write_text(transformer(1000, changed_layers=index // 10))
    taken = seconds(PROGRAM, "run", folder / "dumps", "--passes", "", runs=1)
    print(f"| Trace a folder of 200 dumps of 1,000 nodes | {taken * 1000:.0f} ms |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
