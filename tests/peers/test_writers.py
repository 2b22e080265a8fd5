"""torch and onnxruntime load and run what Fuselens writes, before and after fusion, with the same outputs."""
import importlib.util

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
import torch
from torch import nn

PASSES = [None, "fuse-pointwise", "fuse-patterns", "default"]


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
        self.head = nn.Linear(4, 5)
        self.stem[1].running_mean.normal_()

    def forward(self, x):
        y = self.stem(x)[..., 1:-1, ::2].mean((2, 3))
        z = torch.relu(self.head(y))
        gate = torch.sigmoid(z) * 2 + z
        return (-2) ** gate.floor() + gate.clamp(max=float("inf")), torch.tanh(gate).to("cpu") / 3


class Branches(nn.Module):
    def forward(self, x):
        return (torch.cond(x.sum() > 0, lambda a: (a.sin() + 1).exp(), lambda a: a.cos() * a, (x,)) * 2).relu(),


def written(fuselens, source, target, passes):
    """Saves `source` as `target`, and requires that fusion, if any is asked for, did something."""
    if passes is None:
        fuselens("convert", source, "-o", target)
        return
    report = fuselens.json("run", source, "--passes", passes, "-o", target)
    assert report["steps"]
    assert fuselens.json("info", target)["graphs"][0]["ops"] == report["after"]["ops"]


def load_python(path, *arguments):
    spec = importlib.util.spec_from_file_location("written", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.GraphModule(*arguments).eval()


@pytest.mark.parametrize("form, passes", [("module", passes) for passes in PASSES]
                         + [(form, passes) for form in ("graph", "readable") for passes in (None, "default")])
def test_traced_python_runs(fuselens, tmp_path, form, passes):
    model, x = Cnn().eval(), torch.randn(2, 3, 8, 8)
    traced = torch.fx.symbolic_trace(model)
    dumps = {"graph": str(traced.graph), "module": str(traced), "readable": traced.print_readable(False)}
    (tmp_path / "dump.txt").write_text(dumps[form])
    written(fuselens, tmp_path / "dump.txt", tmp_path / "out.py", passes)
    torch.testing.assert_close(load_python(tmp_path / "out.py", traced)(x), model(x))


def test_python_builds_the_modules_that_the_dump_shows(fuselens, tmp_path):
    model, x = Cnn().eval(), torch.randn(2, 3, 8, 8)
    (tmp_path / "dump.txt").write_text(str(torch.fx.symbolic_trace(model)))
    written(fuselens, tmp_path / "dump.txt", tmp_path / "out.py", "fuse-patterns")
    built = load_python(tmp_path / "out.py")
    built.load_state_dict(model.state_dict())
    torch.testing.assert_close(built(x), model(x))


@pytest.mark.parametrize("kind, passes", [(Cnn, passes) for passes in PASSES]
                         + [(Branches, None), (Branches, "default")])
def test_archive_runs_with_its_weights(fuselens, tmp_path, kind, passes):
    model, x = kind().eval(), torch.randn(2, 3, 8, 8)
    program = torch.export.export(model, (x,))
    torch.export.save(program, tmp_path / "model.pt2")
    calls = sum(node.op == "call_function" for node in program.graph.nodes)
    assert fuselens.json("info", tmp_path / "model.pt2")["graphs"][0]["ops"] == calls

    written(fuselens, tmp_path / "model.pt2", tmp_path / "out.py", passes)
    built = load_python(tmp_path / "out.py")
    names = built.forward.__code__.co_varnames[1:built.forward.__code__.co_argcount]
    for given in x, -x:
        got = built(*[given if name == "x" else getattr(built, name) for name in names])
        torch.testing.assert_close(got, model(given))


def scripted(x: torch.Tensor, n: int):
    for i in range(n):
        x = torch.tanh(x * 0.5) + torch.tanh(x * 0.5)
        if bool(x.sum() > 1):
            x = x - 1
    return x


@pytest.mark.parametrize("passes", [None, "cse,dce", "fuse-pointwise,unfuse"])
def test_torchscript_parses_and_runs(fuselens, tmp_path, passes):
    (tmp_path / "dump.txt").write_text(str(torch.jit.script(scripted).graph))
    written(fuselens, tmp_path / "dump.txt", tmp_path / "out.txt", passes)
    function = torch._C._create_function_from_graph("f", torch._C.parse_ir((tmp_path / "out.txt").read_text()))
    x = torch.randn(4)
    torch.testing.assert_close(function(x, 3), scripted(x, 3))


def run_onnx(path, x):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(path), options)
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, {"x": x})))


def require_same_onnx(fuselens, tmp_path, passes, x):
    source, target = tmp_path / "model.onnx", tmp_path / "elsewhere" / "out.onnx"
    target.parent.mkdir()
    written(fuselens, source, target, passes)
    onnx.checker.check_model(target, full_check=True)
    for given in x, -x:
        want, got = run_onnx(source, given), run_onnx(target, given)
        assert list(got) == list(want)
        for name in want:
            np.testing.assert_allclose(got[name], want[name], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize("opset, external", [(11, False), (17, True)])
def test_exported_onnx_runs(fuselens, tmp_path, opset, external, passes):
    x, path = torch.randn(2, 3, 8, 8), tmp_path / "model.onnx"
    torch.onnx.export(Cnn().eval(), (x,), path, dynamo=False, opset_version=opset, input_names=["x"],
                      do_constant_folding=False, keep_initializers_as_inputs=opset == 11)
    if external:
        onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights", size_threshold=100)
    require_same_onnx(fuselens, tmp_path, passes, x.numpy())


NESTED = """<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
g (float[4] x) => (float[4] y, float[4] z, float[4] twin) <float zero = {0.0}> {
    total = ReduceSum <keepdims = 0> (x)
    positive = Greater (total, zero)
    y = If (positive) <
        then_branch = yes () => (float[4] a) { s = Sin (x)  a = Add (s, x) },
        else_branch = no () => (float[4] b) { b = local.Scale <factor = 3.0> (x) }>
    z = local.Scale (y)
    first = Abs (x)
    twin = Abs (x)
}
<domain: "local", opset_import: ["" : 18]>
Scale <factor: float = 0.5> (v) => (r) {
    f = Constant <value_float: float = @factor> ()
    m = Mul (v, f)
    r = Tanh (m)
}"""


@pytest.mark.parametrize("passes", [None, "fuse-pointwise", "default"])
def test_onnx_with_branches_and_functions_runs(fuselens, tmp_path, passes):
    onnx.save(onnx.parser.parse_model(NESTED), tmp_path / "model.onnx")
    require_same_onnx(fuselens, tmp_path, passes, np.array([1, -2, 3, 4], "float32"))


def test_onnx_survives_flg_whole(fuselens, tmp_path):
    model = onnx.parser.parse_model(NESTED)
    model.graph.node[0].metadata_props.add(key="note", value="kept")
    model.graph.initializer.append(onnx.helper.make_tensor("words", onnx.TensorProto.STRING, [1], [b"\xff"]))
    model.graph.initializer.append(onnx.helper.make_tensor("small", onnx.TensorProto.INT8, [2], [-3, 4]))
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("none", [], attr_type=onnx.AttributeProto.FLOATS))
    onnx.save(model, tmp_path / "model.onnx")
    fuselens("convert", tmp_path / "model.onnx", "-o", tmp_path / "model.flg")
    fuselens("convert", tmp_path / "model.flg", "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx") == model
