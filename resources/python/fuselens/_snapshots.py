"""What is saved of each kind of graph."""
from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any


@dataclass
class Snapshot:
    extension: str
    content: bytes
    inputs: list[str]
    weights: dict[str, Any] = field(default_factory=dict)
    scopes: dict[str, str] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)


def snapshot(graph: Any) -> Snapshot:
    """Raises TypeError for anything but a graph."""
    if (onnx := sys.modules.get("onnx")) and isinstance(graph, onnx.ModelProto):
        return _of_onnx(graph)
    if torch := sys.modules.get("torch"):
        if isinstance(graph, torch.export.ExportedProgram):
            return _of_exported(graph)
        if isinstance(graph, torch.fx.GraphModule):
            return _of_fx(graph)
        if isinstance(graph, torch.fx.Graph) and graph.owning_module is not None:
            return _of_fx(graph.owning_module)
        if isinstance(graph, torch.jit.ScriptModule):
            return _of_torchscript(graph.inlined_graph, dict(graph.state_dict()))
        if isinstance(graph, torch.jit.ScriptFunction):
            return _of_torchscript(graph.inlined_graph, {})
        if isinstance(graph, torch.Graph):
            return _of_torchscript(graph, {})
    raise TypeError("fuselens takes a GraphModule, an ExportedProgram, a TorchScript graph or an ONNX model, "
                    f"not a {type(graph).__name__}")


def _of_onnx(model: Any) -> Snapshot:
    initializers = {tensor.name for tensor in model.graph.initializer}
    inputs = [value.name for value in model.graph.input if value.name not in initializers]
    return Snapshot(".onnx", model.SerializeToString(), inputs)


def _of_fx(module: Any) -> Snapshot:
    import torch

    from ._modules import call_of, weights_of

    # This prints the graph as it now is, even if the pass has not called recompile(), and with each node's type.
    taken = Snapshot(".py", module.print_readable(print_output=False).encode(), [])
    for node in module.graph.nodes:
        if stack := node.meta.get("nn_module_stack"):
            innermost = list(stack.values())[-1]
            if isinstance(innermost, tuple) and (path := innermost[0].removeprefix("L['self']").lstrip(".")):
                taken.scopes[node.name] = path
        if node.op == "placeholder":
            taken.inputs.append(node.name)
        elif node.op in ("get_attr", "call_module"):
            target = reduce(lambda owner, name: getattr(owner, name, None), node.target.split("."), module)
            if isinstance(target, torch.Tensor):
                taken.weights[node.target] = target
            elif node.op == "call_module" and target is not None:
                taken.modules[node.target] = call_of(target)
                taken.weights.update(weights_of(target, node.target))
    return taken


def _of_exported(program: Any) -> Snapshot:
    taken = _of_fx(program.graph_module)
    state = {**program.state_dict, **program.constants}
    for spec in program.graph_signature.input_specs:
        if spec.target in state:
            taken.weights[spec.arg.name] = state[spec.target]
    taken.inputs = [name for name in taken.inputs if name not in taken.weights]
    return taken


def _of_torchscript(graph: Any, weights: dict[str, Any]) -> Snapshot:
    for node in _nodes_of(graph):
        if node.kind() == "prim::Constant" and node.hasAttribute("value") and node.kindOf("value") == "t":
            weights[node.output().debugName()] = node.t("value")
    inputs = [value.debugName() for value in graph.inputs() if value.type().kind() != "ClassType"]
    return Snapshot(".txt", str(graph).encode(), inputs, weights)


def _nodes_of(block: Any) -> Iterator[Any]:
    for node in block.nodes():
        yield node
        for body in node.blocks():
            yield from _nodes_of(body)
