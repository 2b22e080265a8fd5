"""Writes the folder that docs/recording.md describes."""
from __future__ import annotations

import hashlib
import io
import json
import os
import re
import secrets
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy

from ._snapshots import snapshot

FORMAT = "fuselens-recording"
VERSION = 2
MANIFEST = "recording.json"


class Recording:
    """The graphs of a pipeline, one for each pass. It is complete on disk after every step, so a crash loses none."""

    def __init__(self, folder: str | os.PathLike[str], inputs: Any = None) -> None:
        self.folder = Path(folder)
        self._arguments = inputs
        self._inputs: dict[str, str] = {}
        self._steps: list[dict[str, Any]] = []
        self._written: dict[str, str] = {}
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

        file = self._write(_stem_of(len(self._steps), name), taken.extension, taken.content)
        self._steps.append(
            {"name": name, "graph": file, "scopes": taken.scopes, "modules": taken.modules, "weights": weights})
        self._save_manifest()

    def add_inputs(self, inputs: Mapping[str, Any]) -> None:
        """Gives values, by name, to inputs that were not known when the first step was saved."""
        self._inputs.update(self._save_all(inputs))
        self._save_manifest()

    def attach(self, name: str, content: bytes) -> None:
        """Saves a file beside the graphs, such as one of Inductor's."""
        self._write(name, "", content)
        self._save_manifest()

    def _save_manifest(self) -> None:
        manifest = {"format": FORMAT, "version": VERSION, "inputs": self._inputs, "steps": self._steps,
                    "written": self._written}
        _replace(self.folder / MANIFEST, json.dumps(manifest, indent=1).encode())

    def _write(self, stem: str, ending: str, content: bytes) -> str:
        """Saves a file, under another name if one of the user's has this one, and returns the name."""
        digest = hashlib.sha256(content).hexdigest()
        file, number = stem + ending, 0
        while os.path.lexists(self.folder / file):
            if self._written.get(file) == digest or _digest_of(self.folder / file) == digest:
                return file
            number += 1
            file = f"{stem}-{number}{ending}"
        _replace(self.folder / file, content)
        self._written[file] = digest
        return file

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
            stem = f"tensors/{hashlib.sha256(content.getbuffer()).hexdigest()[:24]}"
            files[name] = self._write(stem, ending, content.getvalue())
        return files

    def _remove_earlier(self) -> None:
        """Removes only the files that a recorder wrote, and that nobody has changed since."""
        path = self.folder / MANIFEST
        if not os.path.lexists(path):
            return
        try:
            text = path.read_text(encoding="utf-8")
            manifest = json.loads(text)
            is_own = manifest["format"] == FORMAT and ("written" in manifest or text == json.dumps(manifest, indent=1))
            written = manifest["written"] if "written" in manifest else _written_without_a_list(manifest)
        except (ValueError, LookupError, TypeError, AttributeError):
            is_own = False
        if not is_own:
            raise FileExistsError(f"{path} was not written by this recorder; choose another folder, or remove the file")
        path.unlink()
        for file, digest in written.items():
            found = _digest_of(self.folder / file)
            if found and found.startswith(digest) and (self.folder / file).resolve().is_relative_to(
                    self.folder.resolve()):
                (self.folder / file).unlink()


def _stem_of(index: int, name: str) -> str:
    return f"{index:02}_{re.sub(r'[^A-Za-z0-9.-]', '_', name)[:120]}"


def _written_without_a_list(manifest: Any) -> dict[str, str]:
    """The first releases kept no list. Their files go by their names, which for a tensor begin its digest."""
    written = {}
    tensors = list(manifest["inputs"].values())
    for index, step in enumerate(manifest["steps"]):
        tensors += step["weights"].values()
        if "scopes" in step and os.path.splitext(step["graph"])[0] == _stem_of(index, step["name"]):
            written[step["graph"]] = ""
    for file in tensors:
        if named := re.fullmatch(r"tensors/([0-9a-f]{24})(\.bf16)?\.npy", file):
            written[file] = named[1]
    return written


def _digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
    return digest.hexdigest()


def _replace(path: Path, content: bytes) -> None:
    """Atomic, because a window may be watching the folder."""
    partial = path.with_name(f".fuselens-{secrets.token_hex(8)}.tmp")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
