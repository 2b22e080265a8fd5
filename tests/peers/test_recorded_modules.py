"""A recorded submodule has all its settings, and the weights that it really computes with."""
import sys
from pathlib import Path

import numpy
import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "resources/python"))
import fuselens as recorder  # noqa: E402

IMAGE, ROWS = (2, 4, 5, 5), (2, 3, 4)


def pruned(module, *names):
    for name in names:
        prune.l1_unstructured(module, name, 0.5)
    return module


MODULES = {
    "avg_pool": (lambda: nn.AvgPool2d(2, padding=1, ceil_mode=True, count_include_pad=False), IMAGE),
    "avg_pool_divisor": (lambda: nn.AvgPool2d(2, ceil_mode=True, divisor_override=3), IMAGE),
    "avg_pool1d": (lambda: nn.AvgPool1d(3, ceil_mode=True), ROWS),
    "max_pool": (lambda: nn.MaxPool2d(2, ceil_mode=True), IMAGE),
    "adaptive_pools": (lambda: nn.Sequential(nn.AdaptiveMaxPool2d(3), nn.AdaptiveAvgPool2d((None, 2))), IMAGE),
    "upsample": (lambda: nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True), IMAGE),
    "upsample_recomputed": (lambda: nn.Upsample(scale_factor=1.5, mode="bilinear", recompute_scale_factor=True), IMAGE),
    "upsampling": (lambda: nn.Sequential(nn.UpsamplingBilinear2d(7), nn.UpsamplingNearest2d(scale_factor=2)), IMAGE),
    "rnn": (lambda: nn.RNN(4, 3, nonlinearity="relu"), ROWS),
    "lstm": (lambda: nn.LSTM(4, 3, 2, bias=False, batch_first=True, bidirectional=True), ROWS),
    "gru": (lambda: nn.GRU(4, 3), ROWS),
    "convolutions": (lambda: nn.Sequential(nn.Conv2d(4, 2, 3, padding="same", padding_mode="reflect", bias=False),
                                           nn.ConvTranspose2d(2, 2, 2, stride=2, output_padding=1)), IMAGE),
    "norms": (lambda: nn.Sequential(nn.BatchNorm2d(4, momentum=None), nn.GroupNorm(2, 4, affine=False),
                                    nn.InstanceNorm2d(4, affine=True), nn.LayerNorm(5, bias=False), nn.RMSNorm(5),
                                    nn.LocalResponseNorm(2), nn.BatchNorm2d(4, affine=False)), IMAGE),
    "activations": (lambda: nn.Sequential(
        nn.ReLU6(), nn.PReLU(3), nn.GELU("tanh"), nn.Hardtanh(-float("inf"), 2), nn.Softplus(2), nn.ELU(0.5), nn.SiLU(),
        nn.Threshold(0.6, 2), nn.Dropout(), nn.LeakyReLU(), nn.Identity(), nn.Tanh(), nn.LogSoftmax(1),
        nn.GLU()), ROWS),
    "layout": (lambda: nn.Sequential(nn.ZeroPad2d(1), nn.ConstantPad2d(1, 2.0), nn.ReflectionPad2d(1),
                                     nn.PixelShuffle(2), nn.Unfold(2), nn.Flatten(), nn.Unflatten(1, (2, -1))), IMAGE),
    "pruned": (lambda: pruned(nn.Linear(4, 4), "weight", "bias"), ROWS),
    "weight_norm_hook": (lambda: nn.utils.weight_norm(nn.Conv2d(4, 2, 3)), IMAGE),
    "spectral_norm_hook": (lambda: nn.utils.spectral_norm(nn.Linear(4, 4)), ROWS),
    "weight_norm": (lambda: parametrizations.weight_norm(nn.Conv2d(4, 2, 3)), IMAGE),
    "spectral_norm": (lambda: parametrizations.spectral_norm(nn.Linear(4, 4)), ROWS),
}


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True, bias=False)

    def forward(self, x):
        return self.attention(x, x, x)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("make, shape", [*MODULES.values(), (Attention, ROWS)], ids=[*MODULES, "attention"])
def test_a_recorded_module_gives_the_values_that_torch_does(fuselens, tmp_path, make, shape):
    module, x = torch.fx.symbolic_trace(nn.Sequential(make()).eval()), torch.randn(shape)
    # As an optimizer's step would, this outdates the weights that hooks have computed.
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter) / 4
    recorder.record(tmp_path / "trace", x).step("input", module)
    fuselens("eval", tmp_path / "trace", "--save", tmp_path)
    expected = module(x)
    expected = expected[0] if isinstance(expected, tuple) else expected
    numpy.testing.assert_allclose(numpy.load(tmp_path / "output_0.npy"), expected.detach(), rtol=1e-4, atol=1e-5)


def test_making_pruning_permanent_is_no_fault_and_losing_a_setting_is(fuselens, tmp_path):
    net = nn.Sequential(pruned(nn.Conv2d(4, 2, 1), "weight"), nn.AvgPool2d(3, padding=1, count_include_pad=False))
    module = torch.fx.symbolic_trace(net)
    with recorder.record(tmp_path, torch.randn(IMAGE)) as trace:
        trace.step("input", module)
        prune.remove(net[0], "weight")
        trace.step("bake", module)
        net[1].count_include_pad = True
        trace.step("careless", module)
    assert fuselens.json("bisect", tmp_path, exits=(1,))["first_bad"]["pass"] == "careless"


def test_a_class_of_ones_own_is_not_taken_for_its_namesake(fuselens, tmp_path):
    class ReLU(nn.Module):
        def forward(self, x):
            return -x

    class Tracer(torch.fx.Tracer):
        def is_leaf_module(self, module, name):
            return True

    net = nn.Sequential(ReLU())
    recorder.record(tmp_path, torch.randn(2)).step("input", torch.fx.GraphModule(net, Tracer().trace(net)))
    assert "CustomReLU" in fuselens("eval", tmp_path, exits=(3,)).stderr
