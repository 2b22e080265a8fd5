"""Writes the folder that docs/recording.md describes."""
from __future__ import annotations

import hashlib
import io
import json
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy

from ._snapshots import snapshot

VERSION = 1
MANIFEST = "recording.json"


class Recording:
    """The graphs of a pipeline, one for each pass. It is complete on disk after every step, so a crash loses none."""

    def __init__(self, folder: str | os.PathLike[str], inputs: Any = None) -> None:
        self.folder = Path(folder)
        self._arguments = inputs
        self._inputs: dict[str, str] = {}
        self._steps: list[dict[str, Any]] = []
        self._remove_earlier()
        (self.folder / "tensors").mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def step(self, name: str, graph: Any) -> None:
        """Saves the graph as the pass called `name` left it. The first step is the pipeline's input."""
        taken = snapshot(graph)
        # An ExportedProgram's graph_module takes the weights as arguments, and does not hold them.
        earlier = self._steps[-1]["weights"] if self._steps else {}
        weights = {key: earlier[key] for key in taken.inputs if key in earlier}
        weights.update(self._save_all(taken.weights))
        if not self._steps:
            self._inputs = self._save_all(_by_name(self._arguments, taken.inputs))

        file = f"{len(self._steps):02}_{re.sub(r'[^A-Za-z0-9.-]', '_', name)[:120]}{taken.extension}"
        _replace(self.folder / file, taken.content)
        self._steps.append(
            {"name": name, "graph": file, "scopes": taken.scopes, "modules": taken.modules, "weights": weights})
        manifest = {"format": "fuselens-recording", "version": VERSION, "inputs": self._inputs, "steps": self._steps}
        _replace(self.folder / MANIFEST, json.dumps(manifest, indent=1).encode())

    def _save_all(self, tensors: Mapping[str, Any]) -> dict[str, str]:
        """A file is named after its content, so a weight is written again only when it changes."""
        files = {}
        for name, tensor in tensors.items():
            content = io.BytesIO()
            try:
                numpy.save(content, _array_of(tensor), allow_pickle=False)
            except (TypeError, ValueError, RuntimeError) as error:
                warnings.warn(f"fuselens cannot save {name}, and will use random values: {error}", stacklevel=3)
                continue
            ending = ".bf16.npy" if _is_bfloat16(tensor) else ".npy"
            files[name] = f"tensors/{hashlib.sha256(content.getbuffer()).hexdigest()[:24]}{ending}"
            if not (self.folder / files[name]).exists():
                _replace(self.folder / files[name], content.getvalue())
        return files

    def _remove_earlier(self) -> None:
        """Removes only what an earlier manifest lists."""
        if not (self.folder / MANIFEST).exists():
            return
        manifest = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
        files = {MANIFEST, *manifest.get("inputs", {}).values()}
        for step in manifest["steps"]:
            files.update([step["graph"], *step.get("weights", {}).values()])
        for file in files:
            if (self.folder / file).resolve().is_relative_to(self.folder.resolve()):
                (self.folder / file).unlink(missing_ok=True)


def _replace(path: Path, content: bytes) -> None:
    """Atomic, because a window may be watching the folder."""
    partial = path.with_name(f".{path.name}.tmp")
    partial.write_bytes(content)
    partial.replace(path)


def _is_bfloat16(tensor: Any) -> bool:
    return str(getattr(tensor, "dtype", "")) == "torch.bfloat16"


def _array_of(tensor: Any) -> Any:
    if not hasattr(tensor, "detach"):
        return numpy.asarray(tensor, order="C")
    import torch

    dense = tensor.detach().cpu().contiguous()
    return (dense.view(torch.int16) if _is_bfloat16(tensor) else dense).numpy()


def _leaves(nest: Any) -> Iterator[Any]:
    if isinstance(nest, (Mapping, list, tuple)):
        for item in nest.values() if isinstance(nest, Mapping) else nest:
            yield from _leaves(item)
    else:
        yield nest


def _by_name(arguments: Any, names: list[str]) -> dict[str, Any]:
    if arguments is None:
        return {}
    if isinstance(arguments, Mapping):
        pairs = list(arguments.items())
        if unknown := [name for name in arguments if name not in names]:
            raise ValueError(f"the graph has no input called {unknown[0]!r}; its inputs are {', '.join(names)}")
    else:
        leaves = list(_leaves(arguments))
        if len(leaves) > len(names):
            raise ValueError(f"{len(leaves)} inputs were given, and the graph takes {len(names)}")
        pairs = list(zip(names, leaves))
    return {name: value for name, value in pairs if value is not None and not isinstance(value, str)}
