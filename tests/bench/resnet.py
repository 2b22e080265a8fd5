"""Times the evaluation of ResNet-18 on one 224 x 224 image against PyTorch on one thread."""

import statistics
import tempfile
import timeit
from pathlib import Path

import torch
from torch import nn
from whole_process import PROGRAM, seconds


def normalised(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.main = nn.Sequential(normalised(inputs, outputs, 3, stride), nn.ReLU(), normalised(outputs, outputs, 3, 1))
        self.shortcut = normalised(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.main(x) + self.shortcut(x))


def resnet18() -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [normalised(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    return nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head).eval()


def main(folder: Path) -> None:
    torch.set_num_threads(1)
    model, image = resnet18(), torch.randn(1, 3, 224, 224)
    dump = folder / "resnet18.txt"
    dump.write_text(torch.export.export(model, (image,)).graph_module.print_readable(print_output=False))
    theirs, ours = [], []
    with torch.no_grad():
        model(image)
        for _ in range(9):
            theirs.append(timeit.timeit(lambda: model(image), number=1))
            ours.append(seconds(PROGRAM, "eval", dump, runs=1))
    floor, taken = statistics.median(theirs), statistics.median(ours)
    print(f"| Evaluate ResNet-18 | {taken * 1000:.0f} ms; {taken / floor:.1f} times torch's {floor * 1000:.0f} ms |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
