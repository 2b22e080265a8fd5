"""Has XLA dump one function after every pass."""
from __future__ import annotations

import importlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy


@dataclass
class JaxRecording:
    folder: Path


def record(function: Any, arguments: tuple[Any, ...], folder: str | os.PathLike[str] | None) -> JaxRecording:
    jax = importlib.import_module("jax")
    path = Path(folder if folder is not None else tempfile.mkdtemp(prefix="fuselens-"))
    if any(path.glob("module_*")) or any(path.glob("inputs/*")):
        raise FileExistsError(f"{path} holds an earlier dump, which would be mixed up with this one; choose another")
    (path / "inputs").mkdir(parents=True, exist_ok=True)
    for index, leaf in enumerate(jax.tree_util.tree_leaves(arguments)):
        array = jax.numpy.asarray(leaf)
        if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
            array = jax.random.key_data(array)
        # NumPy cannot save bfloat16 or the 8-bit floats, and f32 holds them exactly.
        is_foreign = numpy.dtype(array.dtype).isbuiltin != 1
        numpy.save(path / "inputs" / f"{index}.npy", numpy.asarray(array, numpy.float32 if is_foreign else None))
    # Unused arguments are kept, so that parameter N is leaf N.
    jax.jit(function, keep_unused=True).lower(*arguments).compile(compiler_options={
        "xla_dump_to": str(path), "xla_dump_hlo_as_text": True, "xla_dump_hlo_pass_re": ".*",
        "xla_dump_large_constants": True})
    if not any(path.glob("module_*")):
        raise RuntimeError("XLA dumped nothing. It may have found the function in jax_compilation_cache_dir.")
    return JaxRecording(path)
