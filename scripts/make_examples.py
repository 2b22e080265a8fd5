"""Dumps the bundled examples that come from PyTorch into resources/examples. Needs torch and onnx."""

import gzip
import re
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.fx.passes.shape_prop import ShapeProp
from torch.nn import functional as F

FOLDER = Path(__file__).resolve().parent.parent / "resources" / "examples"


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(channels)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        y = F.relu(self.bn1(self.conv1(x)))
        return F.relu(self.bn2(self.conv2(y)) + x)


class ResidualNet(nn.Module):
    """Its last convolution is also read by a side head, so that one chain cannot fuse."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, channels, 3, 2, 1), nn.BatchNorm2d(channels), nn.ReLU(), nn.MaxPool2d(2))
        self.blocks = nn.Sequential(Residual(channels), Residual(channels))
        self.conv = nn.Conv2d(channels, channels, 1)
        self.bn = nn.BatchNorm2d(channels)
        self.fc = nn.Linear(channels, 10)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.conv(self.blocks(self.stem(image)))
        pooled = F.relu(self.bn(features)).mean((2, 3))
        return self.fc(pooled), features.mean((2, 3))


class Decoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain1 = nn.Parameter(torch.ones(width))
        self.gain2 = nn.Parameter(torch.ones(width))
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        self.gate = nn.Linear(width, 2 * width, bias=False)
        self.up = nn.Linear(width, 2 * width, bias=False)
        self.down = nn.Linear(2 * width, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        normal = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.gain1
        q, k, v = self.qkv(normal).chunk(3, dim=-1)
        x = x + self.out(torch.softmax(q @ k.transpose(1, 2) / 8.0, dim=-1) @ v)
        normal = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.gain2
        gate = self.gate(normal)
        return x + self.down(gate * torch.sigmoid(gate) * self.up(normal))


class Transformer(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(256, 64)
        self.layers = nn.Sequential(*(Decoder(64) for _ in range(depth)))
        self.head = nn.Linear(64, 256, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.layers(self.embed(tokens)))


def contractions(x: Tensor, a: Tensor, b: Tensor, v: Tensor) -> Tensor:
    hidden = torch.einsum("bi,ij->bj", x, a) * 0.5
    mixed = torch.einsum("bk,kl->bl", torch.einsum("bj,jk->bk", hidden, b), b) / 4
    return torch.einsum("bl,l->b", mixed, v)


def gated(x: Tensor, w: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        h = x @ w
        x = torch.sigmoid(h) * torch.tanh(h) + x
    if bool(x.sum() > 0):
        x = torch.relu(x * 2 - 1)
    return x


def save(name: str, text: str) -> None:
    """Source locations lose their folders, and quoted lines of libraries their text."""
    text = re.sub(r"(# File: )\S*site-packages/(\S+ in \w+), code: .*", r"\1\2", text)
    data = (re.sub(r"(# (?:File: )?)\S*/scripts/", r"\1", text).strip("\n") + "\n").encode()
    (FOLDER / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


def main() -> None:
    torch.manual_seed(0)
    save("residual_net.txt", str(torch.export.export(ResidualNet(64).eval(), (torch.randn(1, 3, 112, 112),))))
    for name, depth in ("transformer_2.txt", 2), ("transformer_64.txt.gz", 64):
        save(name, str(torch.export.export(Transformer(depth).eval(), (torch.zeros(2, 32, dtype=torch.long),))))

    traced = torch.fx.symbolic_trace(contractions)
    shapes = (256, 64), (64, 128), (128, 128), (128,)
    ShapeProp(traced).propagate(*map(torch.randn, shapes))
    save("einsum_chain.txt", traced.print_readable(print_output=False))
    save("gated_loop.txt", str(torch.jit.script(gated).graph))

    net = ResidualNet(8).eval()
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            for statistic in module.running_mean, module.running_var, module.weight.data, module.bias.data:
                statistic.uniform_(0.5, 1.5)
    torch.onnx.export(net, (torch.randn(1, 3, 32, 32),), FOLDER / "residual_net.onnx", input_names=["image"],
                      output_names=["scores", "features"], opset_version=17, dynamo=False, do_constant_folding=False)


if __name__ == "__main__":
    main()
