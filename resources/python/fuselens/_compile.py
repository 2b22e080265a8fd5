"""Records what torch.compile does, through hooks that last as long as a `with` block."""
from __future__ import annotations

import importlib
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from ._recording import MANIFEST, Recording

# Each file beside the graphs, and the logger whose messages it holds.
LOGS = {
    "fusion.txt": "torch._inductor.scheduler:fusion_log",
    "ir_pre_fusion.txt": "torch._inductor.debug:ir_pre_fusion_log",
    "ir_post_fusion.txt": "torch._inductor.debug:ir_post_fusion_log",
    "output_code.py": "torch._inductor.graph:output_code_log",
}


def _find(path: str) -> tuple[Any, str]:
    """The owner and name of "module:Class.attribute"."""
    module, _, attributes = path.partition(":")
    *owners, name = attributes.split(".")
    try:
        owner = importlib.import_module(module)
        for each in owners:
            owner = getattr(owner, each)
        getattr(owner, name)
    except (ImportError, AttributeError) as error:
        version = importlib.import_module("torch").__version__
        raise RuntimeError(f"fuselens.record_compile needs {path.replace(':', '.')}, which torch {version} lacks. "
                           "Use TORCH_LOGS=post_grad_graphs,fusion,output_code instead.") from error
    return owner, name


class _Program:
    """One graph module through its passes. Only those that change it are saved."""

    def __init__(self, folder: Path, module: Any) -> None:
        self.module = module
        self.recording = Recording(folder)
        self._text = ""
        self.step("input")
        self.inputs = [node.name for node in module.graph.nodes if node.op == "placeholder"]

    def step(self, name: str) -> None:
        if (text := str(self.module.graph)) != self._text:
            self._text = text
            self.recording.step(name, self.module)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


@contextmanager
def _collecting(logger: logging.Logger) -> Iterator[list[str]]:
    collector, level = _Collector(), logger.level
    is_wanted = logger.isEnabledFor(logging.INFO)
    with mock.patch.object(logger, "propagate", logger.propagate and is_wanted):
        logger.addHandler(collector)
        logger.setLevel(logging.DEBUG)
        try:
            yield collector.lines
        finally:
            logger.setLevel(level)
            logger.removeHandler(collector)


class CompileRecording:
    """A Recording of each pre-grad, joint, forward and backward graph, in numbered folders under `folder`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._programs: list[_Program] = []
        self._unrun: dict[int, tuple[Any, _Program, _Program | None]] = {}
        self._joint: dict[Any, _Program] = {}
        self._hooks = ExitStack()

    def __enter__(self) -> CompileRecording:
        observer = "torch.fx.passes.graph_transform_observer:GraphTransformObserver"
        hooks: dict[str, Callable[..., Any]] = {
            f"{observer}.__enter__": self._before_pass,
            f"{observer}.__exit__": self._after_pass,
            "torch._inductor.compile_fx:_recursive_pre_grad_passes": self._run_pre_grad,
            "torch._inductor.compile_fx:fx_codegen_and_compile": self._generate,
            "torch._inductor.output_code:CompiledFxGraph.__call__": self._call,
        }
        # A cached compilation would run no pass.
        caches = ["torch._inductor.config:fx_graph_cache", "torch._functorch.config:enable_autograd_cache"]
        places = {path: _find(path) for path in [*hooks, *caches, *LOGS.values()]}
        for earlier in self.folder.glob(f"*/{MANIFEST}"):
            if re.fullmatch(r"\d+_(pre_grad|joint|forward|backward)", earlier.parent.name):
                Recording(earlier.parent)
        with ExitStack() as stack:
            for path, hook in hooks.items():
                owner, name = places[path]
                stack.enter_context(mock.patch.object(owner, name, _around(getattr(owner, name), hook)))
            for path in caches:
                config, name = places[path]
                stack.enter_context(config.patch({name: False}))
            self._hooks = stack.pop_all()
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        self._hooks.close()
        self._unrun.clear()
        if not self._programs and kind is None:
            warnings.warn("fuselens recorded nothing, since Inductor compiled nothing. If the function had been "
                          "compiled already, call torch.compiler.reset() first.", stacklevel=2)

    def _program(self, module: Any, phase: str = "") -> _Program:
        for program in reversed(self._programs):
            if program.module is module:
                return program
        has_tangents = any(node.op == "placeholder" and node.name.startswith("tangents_")
                           for node in module.graph.nodes)
        phase = phase or ("joint" if has_tangents else "forward")
        self._programs.append(_Program(self.folder / f"{len(self._programs):02}_{phase}", module))
        if phase == "joint":
            self._joint[_compile_id()] = self._programs[-1]
        return self._programs[-1]

    def _before_pass(self, original: Callable[..., Any], observer: Any) -> Any:
        self._program(observer.gm).step(f"before {observer.passname}")
        return original(observer)

    def _after_pass(self, original: Callable[..., Any], observer: Any, *exception: Any) -> Any:
        self._program(observer.gm).step(observer.passname)
        return original(observer, *exception)

    def _run_pre_grad(self, original: Callable[..., Any], module: Any, inputs: Any, *more: Any, **named: Any) -> Any:
        program = self._program(module, "pre_grad")
        program.recording.add_inputs(_real(program.inputs, inputs))
        program.module = original(module, inputs, *more, **named)
        program.step("pre_grad_passes")
        return program.module

    def _generate(self, original: Callable[..., Any], module: Any, *more: Any, **named: Any) -> Any:
        program = self._program(module, "backward" if named.get("is_backward") else "forward")
        with ExitStack() as stack:
            logs = {file: stack.enter_context(_collecting(getattr(*_find(path)))) for file, path in LOGS.items()}
            compiled = original(module, *more, **named)
        program.step("post_grad_passes")
        for file, lines in logs.items():
            program.recording.attach(file, "\n".join(lines).encode())
        self._unrun[id(compiled)] = compiled, program, self._joint.get(_compile_id())
        return compiled

    def _call(self, original: Callable[..., Any], compiled: Any, inputs: Any) -> Any:
        """The first call has the real inputs, weights among them. It may overwrite them, so they are saved first."""
        if id(compiled) in self._unrun:
            _, program, joint = self._unrun.pop(id(compiled))
            values = _real(program.inputs, inputs)
            program.recording.add_inputs(values)
            if joint:
                joint.recording.add_inputs({name: values[name] for name in joint.inputs if name in values})
        return original(compiled, inputs)


def _around(original: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
    def hooked(*arguments: Any, **named: Any) -> Any:
        return hook(original, *arguments, **named)

    return hooked


def _compile_id() -> Any:
    return importlib.import_module("torch._guards").CompileContext.current_compile_id()


def _real(names: list[str], values: Any) -> dict[str, Any]:
    """Leaves out fake tensors and symbolic numbers."""
    torch = importlib.import_module("torch")
    return {name: value for name, value in zip(names, values)
            if type(value) in (int, float, bool, torch.Tensor, torch.nn.Parameter)}
