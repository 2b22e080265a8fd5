"""Counts the crossings in our drawings against flat dot's. Usage: crossings.py [FILE...]

The files are measured after the graphs that it makes. Stubs are left out on both sides, and lines that share a trunk
count once.
"""

import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from whole_process import PROGRAM


def mesh(width: int, depth: int) -> str:
    """Each node reads the one above it and one of that one's near neighbours."""
    choose = random.Random(width)
    lines = [f"%v0_{i} = input" for i in range(width)]
    for row, i in itertools.product(range(1, depth), range(width)):
        other = min(max(i + choose.randint(-2, 2), 0), width - 1)
        lines.append(f"%v{row}_{i} = torch.add(%v{row - 1}_{i}, %v{row - 1}_{other})")
    return "\n".join(["flg 1", *lines, "return " + ", ".join(f"%v{depth - 1}_{i}" for i in range(width)), ""])


def training_step(layers: int) -> str:
    """Gated residual layers and then their gradients, which read the activations in reverse."""
    lines = ["%x = input"]

    def call(op: str, *operands: str) -> str:
        lines.append(f"%v{len(lines)} = torch.{op}({', '.join(operands)})")
        return f"%v{len(lines) - 1}"

    x, saved, gradients = "%x", [], []
    for layer in range(layers):
        weights = [f"%p_{layer}_{i}" for i in range(3)]
        lines += [f"{weight} = input" for weight in weights]
        up, gate = call("mm", x, weights[0]), call("sigmoid", call("mm", x, weights[1]))
        hidden = call("mul", up, gate)
        saved.append((weights, x, up, gate, hidden))
        x = call("add", x, call("mm", hidden, weights[2]))
    back = call("ones_like", x)
    for weights, x, up, gate, hidden in reversed(saved):
        to_hidden = call("mm", back, call("t", weights[2]))
        to_up, to_gate = call("mul", to_hidden, gate), call("mul", call("mul", to_hidden, up), gate)
        gradients += [call("mm", call("t", a), b) for a, b in ((hidden, back), (x, to_up), (x, to_gate))]
        both = call("add", call("mm", to_up, call("t", weights[0])), call("mm", to_gate, call("t", weights[1])))
        back = call("add", back, both)
    return "\n".join(["flg 1", *lines, "return " + ", ".join([back, *gradients]), ""])


def our_crossings(drawing: dict[str, Any], lines: list[dict[str, Any]]) -> int:
    centre = {box["name"]: (box["x"] + box["w"] / 2, box["y"] + box["h"] / 2) for box in drawing["nodes"]}
    hops: dict[float, set[tuple[float, float]]] = defaultdict(set)
    for line in lines:
        points = [centre[line["from"]], *line.get("via", []), centre[line["to"]]]
        for upper, lower in itertools.pairwise(points):
            hops[upper[1]].add((upper[0], lower[0]))
    return sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for row in hops.values() for a, b in itertools.combinations(row, 2))


def dot_crossings(lines: list[dict[str, Any]]) -> int:
    edges = dict.fromkeys(f"{json.dumps(line['from'])}->{json.dumps(line['to'])}" for line in lines)
    source = "digraph{nslimit=0;splines=none;" + ";".join(edges) + "}"
    log = subprocess.run(["dot", "-v", "-Tplain"], input=source, text=True, capture_output=True, check=True).stderr
    return sum(int(count) for count in re.findall(r"^mincross .*: (\d+) crossings", log, re.M))


def main(folder: Path, given: list[str]) -> None:
    made = {f"Forward and backward, {layers} layers": training_step(layers) for layers in (3, 8, 40)}
    made |= {f"Mesh {wide} wide and {deep} deep": mesh(wide, deep) for wide, deep in ((20, 20), (50, 10), (500, 4))}
    files = {title: folder / f"{index}.flg" for index, title in enumerate(made)}
    for title, path in files.items():
        path.write_text(made[title])
    print("| Graph | Boxes | Fuselens | Flat `dot` |\n| --- | --: | --: | --: |")
    for title, path in (files | {Path(name).name: Path(name) for name in given}).items():
        drawing = json.loads(subprocess.check_output([PROGRAM, "render", path, "-o", "-"]))
        lines = [edge for edge in drawing["edges"] if not edge["stub"]]
        print(f"| {title} | {len(drawing['nodes']):,} | {our_crossings(drawing, lines)} | {dot_crossings(lines)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
