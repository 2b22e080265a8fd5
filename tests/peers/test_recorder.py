"""The Python module: what it records of real graphs is enough to find a fault by value, and raises no false alarm."""
import copy
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from torch.fx.experimental.optimization import fuse

PACKAGE = Path(__file__).resolve().parents[2] / "resources/python"
sys.path.insert(0, str(PACKAGE))
import fuselens as recorder  # noqa: E402


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 4, 3, bias=False)
        self.norm = torch.nn.BatchNorm2d(4, eps=0.1)
        self.head = torch.nn.Sequential(torch.nn.LayerNorm(4), torch.nn.GELU(), torch.nn.Linear(4, 2))
        self.scale = torch.nn.Parameter(torch.randn(2))
        self.norm.running_mean.normal_()
        self.norm.running_var.uniform_(0.5, 2)

    def forward(self, x):
        return self.head(torch.relu(self.norm(self.conv(x))).mean((2, 3))) * self.scale


@pytest.fixture
def net():
    return Net().eval()


@pytest.fixture
def x():
    return torch.randn(2, 3, 6, 6)


def first_bad(fuselens, folder):
    bad = fuselens.json("bisect", folder, exits=(1,))["first_bad"]
    return bad["step"], bad["pass"], bad["fault"], bad["node"]


def test_a_pass_that_rewrites_module_weights_is_checked(fuselens, tmp_path, net, x):
    with recorder.record(tmp_path, x) as trace:
        trace.step("input", torch.fx.symbolic_trace(net))
        trace.step("fold bn", fuse(net))
        verdict = fuselens.json("bisect", tmp_path)
        assert [each["values"]["verdict"] for each in verdict["checked"]] == ["same"]
        careless = copy.deepcopy(net)
        careless.norm.eps = 1e-12
        trace.step("no epsilon", fuse(careless))
    assert first_bad(fuselens, tmp_path) == (2, "no epsilon", "numeric", "conv")


@pytest.mark.parametrize("capture", [
    lambda net, x: torch.fx.symbolic_trace(net),
    lambda net, x: torch.export.export(net, (x,)),
    lambda net, x: torch.jit.trace(net, x),
    lambda net, x: torch.jit.freeze(torch.jit.trace(net, x)),
], ids=["fx", "export", "traced", "frozen"])
def test_a_recording_gives_the_values_that_torch_does(fuselens, tmp_path, net, x, capture):
    recorder.record(tmp_path / "trace", (x,)).step("input", capture(net, x))
    fuselens("eval", tmp_path / "trace", "--save", tmp_path / "out")
    numpy.testing.assert_allclose(numpy.load(tmp_path / "out/output_0.npy"), net(x).detach(), rtol=1e-4, atol=1e-5)


def test_an_exported_program_keeps_its_types_scopes_and_weights(fuselens, tmp_path, net, x):
    program = torch.export.export(net, (x,))
    with recorder.record(tmp_path, {"x": x}) as trace:
        trace.step("input", program)
        program = program.run_decompositions()
        trace.step("decompose", program)
        relu = program.graph.find_nodes(op="call_function", target=torch.ops.aten.relu.default)[0]
        relu.target = torch.ops.aten.abs.default
        trace.step("mistake", program.graph_module)
    assert first_bad(fuselens, tmp_path) == (2, "mistake", "numeric", relu.name)
    text = fuselens("convert", tmp_path, "-o", "-").stdout
    assert '@scope("head.1")' in text and "f32[2,4,4,4]" in text


def test_only_a_changed_weight_is_saved_again(tmp_path, net, x):
    module = torch.fx.symbolic_trace(net)
    trace = recorder.record(tmp_path, x)
    trace.step("input", module)
    earlier = set(tmp_path.glob("tensors/*"))
    module.scale.data *= 2
    trace.step("double", module)
    assert len(set(tmp_path.glob("tensors/*")) - earlier) == 1


def test_a_torchscript_graph_is_followed_through_its_passes(fuselens, tmp_path):
    def function(a, b):
        return torch.tanh(a + b) * torch.tanh(a + b)

    inputs = torch.randn(3), torch.randn(3)
    graph = torch.jit.trace(function, inputs).graph
    with recorder.record(tmp_path, inputs) as trace:
        trace.step("input", graph)
        torch._C._jit_pass_cse(graph)
        trace.step("cse", graph)
        tanh = graph.findNode("aten::tanh")
        tanh.replaceInput(0, next(graph.inputs()))
        trace.step("mistake", graph)
    assert first_bad(fuselens, tmp_path) == (2, "mistake", "numeric", tanh.output().debugName())


def test_an_onnx_model_is_recorded(fuselens, tmp_path):
    def model(weight):
        value = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2, 2]) for name in ("in/0", "y")]
        nodes = [helper.make_node("MatMul", ["in/0", "w"], ["y"], "product")]
        return helper.make_model(helper.make_graph(nodes, "g", value[:1], value[1:],
                                                   [numpy_helper.from_array(weight, "w")]))

    weight = numpy.array([[1, 2], [3, 4]], numpy.float32)
    with recorder.record(tmp_path, [numpy.eye(2, dtype=numpy.float32)]) as trace:
        trace.step("input", model(weight))
        trace.step("pack", model(weight.T.copy()))
    assert first_bad(fuselens, tmp_path) == (1, "pack", "numeric", "product")


def test_bfloat16_weights_are_saved(fuselens, tmp_path):
    module = torch.fx.symbolic_trace(torch.nn.Linear(4, 4).bfloat16())
    with recorder.record(tmp_path, torch.randn(2, 4).bfloat16()) as trace:
        trace.step("input", module)
        module.bias.data += 1
        trace.step("shift", module)
    assert first_bad(fuselens, tmp_path)[:3] == (1, "shift", "numeric")


def test_recording_again_replaces_only_the_earlier_recording(tmp_path, net, x):
    (tmp_path / "notes.txt").write_text("mine")
    recorder.record(tmp_path, x).step("old", torch.fx.symbolic_trace(net))
    recorder.record(tmp_path, x).step("new", torch.fx.symbolic_trace(net))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["00_new.py", "notes.txt", "recording.json", "tensors"]
    assert json.loads((tmp_path / "recording.json").read_text())["version"] == 2


def test_no_file_of_the_users_is_removed_or_replaced(fuselens, tmp_path, net, x):
    module = torch.fx.symbolic_trace(net)
    recorder.record(tmp_path, x).step("edited", module)
    mine = [tmp_path / "00_edited.py", tmp_path / "00_input.py"]
    for path in mine:
        path.write_text("mine")
    for _ in range(2):
        recorder.record(tmp_path, x).step("input", module)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(list(tmp_path.glob("00_*"))) == 3
    fuselens("eval", tmp_path)


@pytest.mark.parametrize("manifest", [
    '{"format": "fuselens-recording", "version": 1, "steps": [{"name": "input", "graph": "00_input.py"}]}',
    '{"steps": [{"graph": "00_input.py"}]}', "[]", "not JSON"])
def test_a_manifest_from_elsewhere_is_left_alone(tmp_path, manifest):
    (tmp_path / "recording.json").write_text(manifest)
    (tmp_path / "00_input.py").write_text("mine")
    with pytest.raises(FileExistsError, match="recording.json"):
        recorder.record(tmp_path)
    assert (tmp_path / "recording.json").read_text() == manifest and (tmp_path / "00_input.py").exists()


def test_a_recording_with_no_list_of_its_files_is_replaced(tmp_path, net, x):
    recorder.record(tmp_path, x).step("old", torch.fx.symbolic_trace(net))
    manifest = json.loads((tmp_path / "recording.json").read_text())
    del manifest["written"]
    (tmp_path / "recording.json").write_text(json.dumps(manifest, indent=1))
    recorder.record(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["tensors"]


def test_mistakes_are_named(tmp_path, net, x):
    with pytest.raises(TypeError, match="not a Net"):
        recorder.record(tmp_path).step("input", net)
    with pytest.raises(ValueError, match="no input called 'y'; its inputs are x"):
        recorder.record(tmp_path, {"y": x}).step("input", torch.fx.symbolic_trace(net))


def test_show_opens_the_window(fuselens, tmp_path, monkeypatch, net, x):
    program = tmp_path / "program"
    program.write_text(f'#!/bin/sh\nexec "{fuselens.path}" "$@" --screenshot "{tmp_path}/window.png"\n')
    program.chmod(0o755)
    monkeypatch.setenv("FUSELENS", str(program))
    recorder.show(torch.export.export(net, (x,)), x, wait=True)
    assert (tmp_path / "window.png").read_bytes().startswith(b"\x89PNG")


def test_pip_installs_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index",
                    "--no-build-isolation", "--target", tmp_path / "site", tmp_path / "source"], check=True)
    check = "import sys, fuselens; assert fuselens.record and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=tmp_path / "site")
