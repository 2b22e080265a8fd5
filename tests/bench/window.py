"""Runs window_bench a few times on each subject, and sets the medians side by side."""

import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from whole_process import PROGRAM, transformer

RUNS = 3


def medians(*subject: object) -> dict[str, str]:
    figures: dict[str, list[float]] = defaultdict(list)
    for _ in range(RUNS):
        output = subprocess.check_output(
            [PROGRAM.with_name("window_bench"), *map(str, subject)],
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"},
            text=True,
        )
        for line in output.splitlines():
            label, figure = line.split(" | ")
            figures[label].append(float(figure))
    return {label: f"{statistics.median(values):.1f}" for label, values in figures.items()}


def main(folder: Path) -> None:
    dump = folder / "transformer.txt"
    dump.write_text(transformer(100_000))
    columns = [medians(subject) for subject in (1000, 100_000, dump)]
    print("| Work | Layers, 1,000 nodes | Layers, 100,000 | Transformer, 100,000 |\n| --- | --: | --: | --: |")
    for label in columns[0]:
        print(f"| {label} | " + " | ".join(column.get(label, "") for column in columns) + " |")

    for wrong in 0, 1:
        (folder / f"dumps{wrong}").mkdir()
        for index in range(30):
            text = transformer(4000, rewritten_layers=3 * index, changed_layers=wrong if index == 29 else 0)
            (folder / f"dumps{wrong}" / f"{index}_pass.txt").write_text(text)
    waits = {
        "Expand 300,000 nodes with no repeats": medians("irregular", 300_000),
        "Expand 300,000 nodes, 500 abreast": medians("wide", 300_000),
        "Open 30 sound dumps of 4,000 nodes": medians(folder / "dumps0"),
        "The same, but the last is wrong": medians(folder / "dumps1"),
    }
    print("\n| Work | Wait | Result |\n| --- | --- | --: |")
    for work, figures in waits.items():
        for label, figure in figures.items():
            print(f"| {work} | {label} | {figure} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
