"""Random programs for PyTorch and onnxruntime, and changes to one node of them."""
import re
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import torch

SETTINGS = {
    "c": [0.5, 2.0, -1.0, 3.0, 6.0, 0.1, -2.5, 1e-3, 1.0, 0.0],
    "low": [0.0, -1.0, -0.5, -6.0],
    "high": [6.0, 1.0, 0.5, 3.0],
    "small": [0.01, 0.1, 0.2, 1e-5, 1e-3],
    "k": [2, 3, -2, 7, -5],
    "dim": [0, 1, -1],
    "at": [0, 1, 2, -1, -2],
    "step": [1, 2, 3],
    "flag": [0, 1],
}


@dataclass(frozen=True)
class Node:
    template: str
    operands: tuple
    settings: dict = field(default_factory=dict)

    def text(self):
        return self.template.format(*self.operands, **self.settings)


@dataclass(frozen=True)
class Program:
    inputs: dict  # A dtype and a shape by name. The extent "s0" is symbolic.
    nodes: tuple  # The result of node i is called vi.
    outputs: tuple

    def with_all_outputs(self):
        return replace(self, outputs=tuple(f"v{i}" for i in range(len(self.nodes))))


def arity(template):
    return len(set(re.findall(r"\{(\d)\}", template)))


class Torch:
    extension = ".py"
    templates = [f"{name}.default({{0}})" for name in (
        "relu sigmoid tanh exp neg abs sin cos floor ceil round trunc sign gelu silu erf hardswish hardsigmoid sqrt "
        "log1p reciprocal square clone t logical_not tril triu softplus").split()] + [
        f"{name}.Tensor({{0}}, {{1}})" for name in "add sub mul div gt ge eq add_ mul_ sub_".split()] + [
        f"{name}.default({{0}}, {{1}})" for name in "maximum minimum matmul logical_and copy_".split()] + [
        f"{name}.Tensor({{0}}, {{c}})" for name in "add sub mul div add_ mul_".split()] + [
        f"{name}.Scalar({{0}}, {{c}})" for name in "gt ge lt le".split()] + [
        f"{name}({{0}}, {{k}})" for name in "remainder.Scalar fmod.Scalar floor_divide.default mul.Tensor".split()] + [
        f"{name}({{0}}, [{{dim}}], bool({{flag}}))" for name in
        "sum.dim_IntList mean.dim amax.default amin.default logsumexp.default".split()] + [
        f"{name}({{0}}, {{dim}})"
        for name in "softmax.int log_softmax.int cumsum.default unsqueeze.default".split()] + [
        "div.Tensor_mode({0}, {k}, rounding_mode='floor')", "div.Tensor_mode({0}, {k}, rounding_mode='trunc')",
        "gelu.default({0}, approximate='tanh')", "hardtanh.default({0}, {low}, {high})",
        "clamp.default({0}, {low}, {high})", "clamp_min.default({0}, {low})", "leaky_relu.default({0}, {small})",
        "elu.default({0}, {high})", "pow.Tensor_Scalar({0}, {step})", "add.Tensor({0}, {1}, alpha={k})",
        "where.self({0}, {1}, {2})", "masked_fill.Scalar({0}, {1}, {c})", "flip.default({0}, [{dim}])",
        "roll.default({0}, [{step}], [{dim}])", "slice.Tensor({0}, {dim}, {at}, 9223372036854775807, {step})",
        "select.int({0}, {dim}, {at})", "cat.default([{0}, {1}], {dim})", "reshape.default({0}, [-1, {step}])",
        "view.default({0}, [-1])", "var.correction({0}, [{dim}], correction={flag})",
        "layer_norm.default({0}, [4], None, None, {small})", "constant_pad_nd.default({0}, [{flag}, {step}], {c})",
        "_to_copy.default({0}, dtype=torch.int64)", "_to_copy.default({0}, dtype=torch.float32)"]
    # Other ways to compute the same.
    equals = {
        "relu.default({0})": "clamp_min.default({0}, 0)",
        "square.default({0})": "mul.Tensor({0}, {0})",
        "neg.default({0})": "mul.Tensor({0}, -1)",
        "add.Tensor({0}, {1})": "add.Tensor({1}, {0})",
        "mul.Tensor({0}, {1})": "mul.Tensor({1}, {0})",
        "sub.Tensor({0}, {1})": "add.Tensor({0}, {1}, alpha=-1)",
        "maximum.default({0}, {1})": "maximum.default({1}, {0})",
        "gt.Tensor({0}, {1})": "lt.Tensor({1}, {0})",
        "softmax.int({0}, {dim})": "_softmax.default({0}, {dim}, False)",
        "floor_divide.default({0}, {k})": "div.Tensor_mode({0}, {k}, rounding_mode='floor')",
        "t.default({0})": "transpose.int({0}, 0, -1)",
    }

    @staticmethod
    def source(program):
        names = {"float32": "f32", "int64": "i64", "bool": "b8"}
        signature = ", ".join(f'{name}: "{names[dtype]}[{", ".join(map(str, shape))}]"'
                              for name, (dtype, shape) in program.inputs.items())
        lines = [f"    v{i} = torch.ops.aten.{node.text()}" for i, node in enumerate(program.nodes)]
        body = "\n".join(lines).replace("bool(0)", "False").replace("bool(1)", "True")
        return f"def forward(self, {signature}):\n{body}\n    return ({', '.join(program.outputs)},)\n".encode()

    @classmethod
    def run(cls, program, inputs, layouts=False):
        """The outputs, then the inputs as the call leaves them."""
        scope = {"torch": torch}
        exec(cls.source(program), scope)
        given = [torch.from_numpy(inputs[name].copy()) for name in program.inputs]
        seen = [*scope["forward"](None, *given), *given]
        arrays = [tensor.numpy().copy() for tensor in seen]
        if layouts:
            storages = [tensor.untyped_storage().data_ptr() for tensor in seen]
            arrays += [np.array(tensor.stride()) for tensor in seen] + [np.array(list(map(storages.index, storages)))]
        return arrays


class Onnx:
    extension = ".onnx"
    # f(...) and i(...) are scalar constants, and v(...) is a list of integers.
    templates = [f"{name}({{0}})" for name in (
        "Relu Sigmoid Tanh Exp Neg Abs Sin Cos Floor Ceil Round Sign Erf HardSwish Softplus Softsign Sqrt Reciprocal "
        "Identity Transpose Not Selu").split()] + [
        f"{name}({{0}}, {{1}})"
        for name in "Add Sub Mul Max Min MatMul Greater GreaterOrEqual Equal And PRelu".split()] + [
        f"{name}({{0}}, f({{c}}))" for name in "Add Sub Mul Div Greater GreaterOrEqual Less Max".split()] + [
        f"{name}({{0}}, i({{k}}))" for name in "Div Mod Mod<fmod=1> Mul Less".split()] + [
        f"Reduce{name}<keepdims={{flag}}>({{0}}, v({{dim}}))" for name in "Sum Mean Max Min L2 LogSumExp".split()] + [
        f"{name}<axis={{dim}}>({{0}})" for name in "Softmax LogSoftmax Flatten".split()] + [
        "Clip({0}, f({low}), f({high}))", "LeakyRelu<alpha={small:f}>({0})", "Elu<alpha={high}>({0})",
        "HardSigmoid<alpha={small:f}, beta={high}>({0})", "Pow({0}, f({step}))", "Where({0}, {1}, {2})",
        "Where({0}, {1}, f({c}))", "CumSum<exclusive={flag}>({0}, i({dim}))", "CumSum<reverse={flag}>({0}, i({dim}))",
        "Slice({0}, v({at}), v(9223372036854775807), v({dim}), v({step}))", "Gather<axis={dim}>({0}, i({at}))",
        "Concat<axis={dim}>({0}, {1})", "Reshape({0}, v(-1 {step}))", "Unsqueeze({0}, v({dim}))",
        "Trilu<upper={flag}>({0})", "Pad({0}, v(0 {flag} 0 {step}), f({c}))",
        'Pad<mode="edge">({0}, v(0 {flag} 0 {step}))',
        "Gemm<alpha={high}, transB={flag}>({0}, {1})", "Cast<to=7>({0})", "Cast<to=1>({0})"]
    equals = {
        "Relu({0})": "Max({0}, f(0))",
        "Neg({0})": "Mul({0}, f(-1))",
        "Add({0}, {1})": "Add({1}, {0})",
        "Mul({0}, {1})": "Mul({1}, {0})",
        "Max({0}, {1})": "Max({1}, {0})",
        "Greater({0}, {1})": "Less({1}, {0})",
        "Reciprocal({0})": "Div(f(1), {0})",
        "Sub({0}, f({c}))": "Add({0}, f({c} * -1))",
        "Transpose({0})": "Transpose<perm=[1, 0]>({0})",
    }

    @staticmethod
    def source(program):
        constants, nodes = [], []
        for i, node in enumerate(program.nodes):
            def constant(match):
                kind, words = match[1], match[2].split()
                value = (np.float32(np.prod([float(word) for word in words if word != "*"])) if kind == "f" else
                         np.array([int(word) for word in words], np.int64).reshape([-1] if kind == "v" else []))
                constants.append(onnx.numpy_helper.from_array(np.asarray(value), f"k{i}_{match.start()}"))
                return constants[-1].name
            nodes.append(onnx.parser.parse_node(f"v{i} = " + re.sub(r"\b([fiv])\(([^)]*)\)", constant, node.text())))
        inputs = [onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
                  for name, (dtype, shape) in program.inputs.items()]
        outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in program.outputs]
        graph = onnx.helper.make_graph(nodes, "random", inputs, outputs, constants)
        opsets = [onnx.helper.make_opsetid("", 18)]
        return onnx.helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()

    @classmethod
    def run(cls, program, inputs, layouts=False):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(cls.source(program), options, providers=["CPUExecutionProvider"])
        return session.run(None, {name: inputs[name] for name in program.inputs})


def attempt(runtime, program, inputs, layouts=False):
    """What the program gives, or the exception with which the runtime refuses it."""
    try:
        return runtime.run(program, inputs, layouts)
    except Exception as refusal:  # Neither runtime's errors have a narrower common base.
        return refusal


def ordinary_inputs(program, rng, scale=1.0, size=3):
    def draw(dtype, shape):
        shape = [size if extent == "s0" else extent for extent in shape]
        if dtype == "float32":
            return np.asarray(rng.standard_normal(shape) * scale, np.float32)
        return np.asarray(rng.integers(-int(10 * scale), int(10 * scale) + 1, shape) if dtype == "int64" else
                          rng.random(shape) < 0.5)
    return {name: draw(*kind) for name, kind in program.inputs.items()}


def is_sound(runtime, program, inputs):
    """Whether the program runs on these inputs, with every value finite and none empty."""
    values = attempt(runtime, program.with_all_outputs(), inputs)
    return isinstance(values, list) and all(value.size and (abs(value + 0.0) < 1e9).all() for value in values)


def pick(rng, items):
    return items[rng.integers(len(items))]


def random_program(runtime, rng):
    rows = pick(rng, [3, 4, 4, "s0"])
    inputs = {"x": ("float32", [rows, 4]), "y": ("float32", pick(rng, [[rows, 4], [4], [4, 4]]))}
    if rng.random() < 0.5:
        inputs["n"] = (pick(rng, ["int64", "bool"]), [rows, 4])
    program, length = Program(inputs, (), ()), rng.integers(2, 9)
    samples = [ordinary_inputs(program, rng, size=size) for size in ([3, 5] if rows == "s0" else [3])]
    while len(program.nodes) < length:
        names = [*inputs, *(f"v{i}" for i in range(len(program.nodes)))]
        template = pick(rng, list(runtime.equals) if rng.random() < 0.15 else runtime.templates)
        operands = tuple(names[-1] if rng.random() < 0.5 else pick(rng, names) for _ in range(arity(template)))
        node = Node(template, operands, {name: pick(rng, values) for name, values in SETTINGS.items()})
        longer = replace(program, nodes=(*program.nodes, node))
        if all(is_sound(runtime, longer, sample) for sample in samples):
            program = longer
    read = {operand for node in program.nodes for operand in node.operands}
    return replace(program, outputs=tuple(name for name in program.with_all_outputs().outputs if name not in read))


def random_change(runtime, program, rng):
    """The program with another operator, setting or operand in one node, and whether that should change nothing."""
    while True:
        at = rng.integers(len(program.nodes))
        node, kind = program.nodes[at], pick(rng, ["operator", "setting", "setting", "operand", "equal", "equal"])
        if kind == "operator":
            fits = [each for each in runtime.templates if arity(each) == len(node.operands)]
            changed = replace(node, template=pick(rng, fits))
        elif kind == "setting":
            name = pick(rng, re.findall(r"\{([a-z]+)", node.template) or ["c"])
            changed = replace(node, settings={**node.settings, name: pick(rng, SETTINGS[name])})
        elif kind == "operand":
            operands = list(node.operands)
            operands[rng.integers(len(operands))] = pick(rng, [*program.inputs, *(f"v{i}" for i in range(at))])
            changed = replace(node, operands=tuple(operands))
        else:
            changed = replace(node, template=runtime.equals.get(node.template, node.template))
        after = replace(program, nodes=(*program.nodes[:at], changed, *program.nodes[at + 1:]))
        if changed.text() == node.text():
            continue
        # Changes that no longer run are easy to make, and would crowd out the rest.
        runs = isinstance(attempt(runtime, after, ordinary_inputs(program, rng)), list)
        if runs or (kind != "equal" and rng.random() < 0.15):
            return after, kind == "equal"
