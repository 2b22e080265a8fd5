"""Hands graphs to the Fuselens debugger.

    fuselens.show(graph)

    with fuselens.record("trace", inputs) as trace:
        trace.step("input", graph)
        trace.step("fold_bn", fold_bn(graph))

    with fuselens.record_compile("trace"):
        compiled(x).sum().backward()

A graph is a torch.fx GraphModule or Graph, an ExportedProgram, a TorchScript module, function or graph, or an ONNX
model. Neither torch nor onnx is imported unless such a graph is given.
"""
from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from typing import Any

from . import _jax
from ._compile import CompileRecording
from ._jax import JaxRecording
from ._recording import Recording

__all__ = ["CompileRecording", "JaxRecording", "Recording", "record", "record_compile", "record_jax", "show"]


def record(folder: str | os.PathLike[str], inputs: Any = None) -> Recording:
    """Starts a recording in `folder`, in place of any earlier one.

    `inputs` are the first graph's arguments: one tensor, a sequence, or a dictionary by name. Without them, Fuselens
    checks values on random inputs.
    """
    return Recording(folder, inputs)


def record_compile(folder: str | os.PathLike[str]) -> CompileRecording:
    """For a `with` block: records each graph that torch.compile works on, with its real inputs and its kernels.

    Call `backward()` inside the block to record the backward graph too.
    """
    return CompileRecording(folder)


def record_jax(function: Any, *arguments: Any, folder: str | os.PathLike[str] | None = None) -> JaxRecording:
    """Compiles a JAX function, and saves XLA's module after every pass, with the arguments. It does not run it.

    Without `folder`, the files go to a new temporary one.
    """
    return _jax.record(function, arguments, folder)


def show(graph: Any, inputs: Any = None, *, wait: bool = False) -> None:
    """Opens a graph or a Recording in a window. The program is $FUSELENS, or `fuselens` on the PATH.

    With `wait`, returns when the window closes. Otherwise the graph's files stay in the temporary folder.
    """
    program = shutil.which(os.environ.get("FUSELENS", "fuselens"))
    if program is None:
        raise FileNotFoundError("the fuselens program was not found: put it on the PATH, or set FUSELENS to it")
    if isinstance(graph, (Recording, CompileRecording, JaxRecording)):
        _open(program, str(graph.folder.resolve()), wait)
        return
    folder = tempfile.mkdtemp(prefix="fuselens-")
    try:
        record(folder, inputs).step("input", graph)
        _open(program, folder, wait)
    finally:
        if wait:
            shutil.rmtree(folder)


def _open(program: str, folder: str, wait: bool) -> None:
    if wait:
        subprocess.run([program, folder], check=True)
    else:
        subprocess.Popen([program, folder], stdin=subprocess.DEVNULL, start_new_session=True)
