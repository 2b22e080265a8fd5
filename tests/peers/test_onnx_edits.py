"""An edited ONNX model that lint finds nothing against is one that ONNX's checker and onnxruntime accept."""
import json
import random
from pathlib import Path

import numpy
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

DATA = Path(__file__).resolve().parents[1] / "data/formats/onnx"
OPERATORS = ("relu sigmoid tanh add mul sub div pow matmul softmax leaky_relu elu gelu cat permute flatten reshape sum "
             "mean cast where gt neg sqrt exp unsqueeze squeeze clamp argmax constant input layer_norm "
             "max_pool2d").split()
ATTRIBUTES = ["alpha=1", "alpha=0.5", "beta=2", "axis=0", "axis=1.0", "axis=0.5", "transB=0", "perm=[1, 0]", "to=7",
              "to=11", "axes=1", "keepdims=0", "dim=1", "0.2", "strides=[2, 2]", "pads=[0, 0, 0, 0]"]
MODEL = """<ir_version: 8, opset_import: ["" : {}]>
net (float[1,3,8,8] image) => (float[1,5] probs) <int64[2] shape = {{1, 256}}> {{
    [conv] features = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (image, kernel)
    [act] active = LeakyRelu <alpha = 0.1> (features)
    [flatten] rows = Reshape (active, shape)
    [fc] logits = Gemm <alpha = 1.0, transB = 1> (rows, weight, bias)
    [softmax] probs = Softmax <axis = 1> (logits)
}}"""


class Session:
    """Edits as the window makes them, through the workspace that it would save."""

    def __init__(self, fuselens, folder, model):
        self.fuselens, self.folder, self.edits = fuselens, folder, []
        onnx.save(model, folder / "input.onnx")
        self.input = fuselens("convert", folder / "input.onnx", "-o", "-").stdout
        self.text = self.input

    def edit(self, verb, *nodes, text="", slot=0):
        """Returns whether the edit was accepted."""
        edit = {"verb": verb, "nodes": [[name, 0] for name in nodes], "text": text, "slot": slot}
        stages = [{"kind": "edit", "name": each["verb"], "edit": each} for each in [*self.edits, edit]]
        path = self.folder / "work.fuselens"
        path.write_text(json.dumps({"fuselens_workspace": 1, "input": {"flg": self.input}, "stages": stages}))
        self.fuselens("run", path, "-o", self.folder / "edited.flg", exits=(0, 1, 3))
        earlier, self.text = self.text, (self.folder / "edited.flg").read_text()
        self.edits += [edit] * (self.text != earlier)
        return self.text != earlier

    def rules(self):
        report = self.fuselens.json("lint", self.folder / "edited.flg", exits=(0, 1))
        return {each["rule"] for each in report["diagnostics"]}

    def saved(self):
        self.fuselens("convert", self.folder / "edited.flg", "-o", self.folder / "edited.onnx")
        model = onnx.load(self.folder / "edited.onnx")
        onnx.checker.check_model(model, full_check=True)
        return model

    def nodes(self):
        """Each node's name and its arguments."""
        found = {}
        for line in self.text.splitlines():
            if line.startswith("%"):
                name = line.split('@name("')[1].split('"')[0] if '@name("' in line else line[1:].split()[0].rstrip(":,")
                found[name] = line.split(" @")[0].partition("(")[2][:-1]
        return found


def make_model(opset=17):
    model = onnx.parser.parse_model(MODEL.format(opset))
    generator = numpy.random.default_rng(0)
    for name, shape in {"kernel": (4, 3, 3, 3), "weight": (5, 256), "bias": (5,)}.items():
        model.graph.initializer.append(numpy_helper.from_array(generator.normal(0, 0.1, shape).astype("f4"), name))
    return model


def run(model, batch=1):
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    feeds = {each.name: numpy.ones([size if isinstance(size, int) else batch for size in each.shape], "f4")
             for each in session.get_inputs()}
    outputs = session.run(None, feeds)
    for output, declared in zip(outputs, session.get_outputs()):
        assert all(size == actual for size, actual in zip(declared.shape, output.shape) if isinstance(size, int))
    return outputs


def random_edit(session, chance):
    nodes = session.nodes()
    first, second = chance.choices(list(nodes), k=2)
    verb = chance.choice(["add", "add", "add", "connect", "bypass", "delete", "rename", "rename-result", "set-operator",
                          "set-arguments", "set-arguments", "set-type", "mark-output", "mark-output", "unmark-output",
                          "fuse", "unfuse"])
    if verb == "add" and session.edit(verb, first, second, text=chance.choice(OPERATORS)):
        session.edit("mark-output", [name for name in session.nodes() if name not in nodes][-1])
    elif verb in ("connect", "fuse"):
        session.edit(verb, first, second, slot=chance.randrange(2))
    elif verb == "set-arguments":
        added = chance.choice(ATTRIBUTES)
        kept = [each for each in nodes[first].split(", ") if not each.startswith(added.split("=")[0] + "=")]
        session.edit(verb, first, text=", ".join([*kept, added]))
    elif verb == "set-type":
        session.edit(verb, "image", text=chance.choice(["f32[N,3,8,8]", "f32[?,3,8,8]", "f32[2,3,8,8]", "f32", ""]))
    elif verb != "add":
        session.edit(verb, first, text=chance.choice(OPERATORS) if verb == "set-operator" else f"n{len(session.edits)}")


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_save_valid_models_or_are_found_by_lint(fuselens, tmp_path, seed):
    chance, accepted = random.Random(seed), 0
    session = Session(fuselens, tmp_path, make_model((13, 17, 21)[seed % 3]))
    for _ in range(40):
        edits, text = list(session.edits), session.text
        random_edit(session, chance)
        if session.text == text:
            continue
        if session.rules() - {"dead-node"} or session.text.endswith("return\n"):
            session.edits, session.text = edits, text
            continue
        accepted += 1
        model = session.saved()
        try:
            run(model, batch=3)
        except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
            pass  # The model is valid, and this runtime has no kernel for one of its dtypes.
    assert accepted >= 8


def test_a_new_output_has_a_type_and_an_output_can_be_renamed(fuselens, tmp_path):
    session = Session(fuselens, tmp_path, make_model())
    session.edit("mark-output", "act")
    session.edit("rename-result", "softmax", text="scores")
    model = session.saved()
    assert [each.name for each in model.graph.output] == ["scores", "active"]
    assert [each.shape for each in run(model)] == [(1, 5), (1, 4, 8, 8)] and len(model.graph.node) == 5


def test_an_attribute_keeps_its_type(fuselens, tmp_path):
    session = Session(fuselens, tmp_path, make_model())
    session.edit("set-arguments", "act", text="%features, alpha=1")
    session.edit("set-arguments", "fc", text="%rows, %weight, %bias, beta=2, transB=1.0")
    types = {each.name: each.type for node in session.saved().graph.node for each in node.attribute}
    assert types["alpha"] == types["beta"] == onnx.AttributeProto.FLOAT and types["transB"] == onnx.AttributeProto.INT


@pytest.mark.parametrize("batch", ["N", "?"])
def test_a_dynamic_batch_is_warned_of_and_then_reaches_the_output(fuselens, tmp_path, batch):
    session = Session(fuselens, tmp_path, onnx.shape_inference.infer_shapes(make_model()))
    session.edit("set-type", "image", text=f"f32[{batch},3,8,8]")
    assert session.rules() == {"fixed-size"}
    session.edit("set-arguments", "shape", text="value=<i64[2] = [-1, 256]>")
    assert session.rules() == set()
    assert run(session.saved(), batch=3)[0].shape == (3, 5)


@pytest.mark.parametrize("name", ["function_own_domain", "function_own_opset"])
@pytest.mark.parametrize("edit", [("add", "x", "relu"), ("rename", "y/s", "sine"), ("rename", "x", "given")])
def test_a_function_keeps_its_own_opsets(fuselens, tmp_path, name, edit):
    model = onnx.load(DATA / f"{name}.onnx")
    session = Session(fuselens, tmp_path, model)
    assert session.edit(edit[0], edit[1], text=edit[2])
    fuselens("convert", tmp_path / "edited.flg", "-o", tmp_path / "edited.onnx")
    numpy.testing.assert_allclose(run(onnx.load(tmp_path / "edited.onnx"))[0], run(model)[0], rtol=1e-6)
