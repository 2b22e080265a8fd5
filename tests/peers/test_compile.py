"""fuselens.record_compile on a real torch.compile."""
import sys
from pathlib import Path

import torch
from torch._inductor import compile_fx, config

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "resources/python"))
import fuselens as recorder  # noqa: E402


def swap_subtractions(graph):
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.sub.Tensor):
        node.args = node.args[::-1]


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 8)

    def forward(self, x):
        return (torch.tanh(self.linear(x)) - x).sum()


def test_records_forward_and_backward_and_restores_its_hooks(fuselens, tmp_path):
    torch.compiler.reset()
    original = compile_fx.fx_codegen_and_compile
    with recorder.record_compile(tmp_path):
        torch.compile(Net())(torch.randn(4, 8)).backward()
    assert compile_fx.fx_codegen_and_compile is original
    assert {"forward", "backward"} <= {folder.name.partition("_")[2] for folder in tmp_path.iterdir()}
    graphs = fuselens.json("kernels", tmp_path)["graphs"]
    assert len(graphs) == 2 and any("tanh" in kernel["nodes"] for kernel in graphs[0]["kernels"])
    assert fuselens.json("bisect", tmp_path)["first_bad"] is None


def test_bisects_to_a_faulty_custom_pass(fuselens, tmp_path):
    torch.compiler.reset()
    with config.patch(post_grad_custom_post_pass=swap_subtractions), recorder.record_compile(tmp_path), torch.no_grad():
        torch.compile(Net())(torch.randn(4, 8))
    bad = fuselens.json("bisect", tmp_path, exits=(1,))["first_bad"]
    assert (bad["pass"], bad["node"]) == ("post_grad_custom_post_pass", "sub")
    assert "given inputs" in bad["message"]
