"""Operators against torch: values, inferred types and FLOPs, in each spelling that torch can print."""
import numpy
import pytest
import torch
from operator_cases import CASES, GRADIENTS, MODULES, gradient
from torch._decomp import core_aten_decompositions
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

PROGRAMS = CASES | {"gradient_" + name: (gradient(case[0]), *case[1:]) for name, case in GRADIENTS.items()}

# Core ATen operators that Fuselens leaves undefined.
UNDEFINED = {"atan2.out", "resize_", "sym_is_contiguous"}


def aten(program, arguments, decompositions=None):
    module = make_fx(program, decompositions, tracing_mode="fake", _allow_non_fake_inputs=True)(*arguments)
    names = [node.name for node in module.graph.find_nodes(op="placeholder")]
    return module.print_readable(print_output=False), dict(zip(names, arguments)) | dict(module.named_buffers()) | {
        node.target: getattr(module, node.target) for node in module.graph.nodes if node.op == "get_attr"}


def core_aten(program, arguments):
    return aten(program, arguments, core_aten_decompositions())


def python(program, arguments):
    try:
        module = torch.fx.symbolic_trace(program)
    except (torch.fx.proxy.TraceError, TypeError, RuntimeError):
        pytest.skip("torch.fx cannot trace it")
    names = [node.name for node in module.graph.find_nodes(op="placeholder")]
    return str(module.graph), dict(zip(names, arguments)) | {
        node.target: getattr(module, node.target) for node in module.graph.nodes if node.op == "get_attr"}


def torchscript(program, arguments):
    traced = torch.jit.trace(lambda *inner: tuple(tree_leaves(program(*inner))), tuple(arguments), check_trace=False)
    graph = traced.graph
    if "[ CPU" in str(graph) or "<Tensor>" in str(graph):
        pytest.skip("TorchScript prints tensor constants rounded, or not at all")
    return str(graph), dict(zip((value.debugName() for value in graph.inputs()), arguments))


def save(folder, text, tensors):
    (folder / "graph.txt").write_text(text)
    for name, tensor in tensors.items():
        numpy.save(folder / f"{name}.npy", tensor.detach().numpy())
    return folder / "graph.txt", "--inputs", folder


def require_agreement(fuselens, folder, words, expected):
    fuselens("eval", *words, "--save", folder / "out")
    for index, want in enumerate(tree_leaves(expected)):
        got = torch.from_numpy(numpy.load(folder / "out" / f"output_{index}.npy"))
        tolerance = 2e-3 if want.dtype == torch.float16 else 1e-4
        torch.testing.assert_close(got, want.detach(), rtol=tolerance, atol=tolerance / 5, equal_nan=True,
                                   msg=lambda text: f"output {index}: {text}")
    # An inferred type that contradicts torch's own annotation shows as stale-annotation.
    findings = fuselens.json("lint", *words, exits=(0, 1))["diagnostics"]
    assert [finding for finding in findings if finding["rule"] != "dead-node"] == []


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("spelling", [aten, core_aten, python, torchscript])
@pytest.mark.parametrize("name", PROGRAMS)
def test_values_and_types(fuselens, tmp_path, name, spelling):
    if (name.startswith("gradient_") or name.endswith("_backward")) and spelling in (python, torchscript):
        pytest.skip("only ATen graphs hold backward operators")
    program, *makers = PROGRAMS[name]
    arguments = [make() for make in makers]
    require_agreement(fuselens, tmp_path, save(tmp_path, *spelling(program, arguments)), program(*arguments))


@pytest.mark.parametrize("name", MODULES)
def test_modules(fuselens, tmp_path, name):
    model, argument = (make() for make in MODULES[name])
    for tensor in model.eval().state_dict().values():
        if tensor.is_floating_point():
            tensor.copy_(torch.rand_like(tensor) * 0.5 + 0.1 if tensor.dim() == 1 else torch.randn_like(tensor) * 0.3)
    words = save(tmp_path, str(torch.fx.symbolic_trace(model)), model.state_dict() | {"input_1": argument})
    require_agreement(fuselens, tmp_path, words, model(argument))


def test_multi_head_attention(fuselens, tmp_path):
    """print(gm) leaves out this module's settings, so they are declared."""
    model, x, mask = torch.nn.MultiheadAttention(8, 2).eval(), torch.randn(5, 3, 8), torch.ones(5, 5).bool().triu(1)
    text = "flg 1 fx\n%x = input\n%mask = input\n%y = module m(%x, %x, %x, attn_mask=%mask)\nreturn %y"
    tensors = {"m." + name: tensor for name, tensor in model.state_dict().items()} | {"x": x, "mask": mask}
    words = *save(tmp_path, text, tensors), "--module", "m=MultiheadAttention(8, 2)"
    require_agreement(fuselens, tmp_path, words, model(x, x, x, attn_mask=mask))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["matmul", "addmm", "baddbmm", "linear", "tensordot", "conv1d", "conv2d", "conv3d",
                                  "conv_transpose2d", "gradient_linear", "gradient_conv_transpose2d"])
def test_flops(fuselens, tmp_path, name):
    program, *makers = PROGRAMS[name]
    if name == "matmul":  # FlopCounterMode passes over products with a vector.
        program, makers = (lambda a, b: a @ b), makers[:2]
    arguments = [make() for make in makers]
    with FlopCounterMode(display=False) as counter:
        program(*arguments)
    assert counter.get_total_flops() > 0
    for spelling in (aten,) if name.startswith("gradient_") else (aten, python):
        report = fuselens.json("cost", *save(tmp_path, *spelling(program, arguments)))
        assert report["matrix_flops"] == counter.get_total_flops()


def test_core_aten_is_defined(fuselens, tmp_path):
    """Each Core ATen overload binds when all its arguments are passed by their names in the schema."""
    lines = []
    for qualified in sorted(torch._C._dispatch_get_all_op_names()):
        space, _, full = qualified.partition("::")
        name, _, overload = full.partition(".")
        operator = getattr(getattr(torch.ops.aten, name), overload or "default") if space == "aten" else None
        if operator is not None and torch.Tag.core in operator.tags and not {name, full} & UNDEFINED:
            arguments = ", ".join(f"{argument.name}=%{'x' if 'Tensor' in str(argument.type) else 'n'}"
                                  for argument in operator._schema.arguments)
            lines.append(f"%{full} = torch.ops.{operator}({arguments})")
    assert len(lines) > 150
    path = tmp_path / "core.flg"
    path.write_text("\n".join(["flg 1 fx", "%x = input", "%n: number = input", *lines, "return %x"]))
    findings = fuselens.json("lint", path, exits=(0, 1))["diagnostics"]
    assert [finding["message"] for finding in findings if finding["rule"] != "dead-node"] == []
