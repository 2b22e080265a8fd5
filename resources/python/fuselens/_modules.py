"""What is saved of a submodule that a graph calls: its class, its settings, and the weights that it computes with."""
from __future__ import annotations

import ast
import inspect
import math
import numbers
import warnings
from typing import Any

import torch
from torch.nn.utils import parametrize, prune
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm

# Arguments of a constructor that say whether the module has a tensor, and that tensor's names.
_FLAGS = {"bias": ("in_proj_bias", "bias"), "add_bias_kv": ("bias_k",)}
_NO_SETTINGS = {"self", "device", "dtype", "args", "kwargs", "size_average", "reduce", "weight", "pos_weight"}


def call_of(module: Any) -> str:
    """The call that would make the module: "AvgPool2d(kernel_size=2, stride=2, padding=0, ceil_mode=True, ...)".

    print() leaves out some settings, so they are read from the attributes that the constructor's arguments become.
    """
    kind = parametrize.type_before_parametrizations(module)
    name: str = kind.__name__
    if not kind.__module__.startswith("torch.nn."):
        return f"Custom{name}" if hasattr(torch.nn, name) else name
    try:
        settings = ", ".join(f"{key}={_literal(value)}" for key, value in _settings_of(module, kind).items())
    except ValueError:
        return name
    return f"{name}({settings})"


def weights_of(module: Any, path: str) -> dict[str, Any]:
    """Its tensors by their paths. A pruned, normed or parametrized weight is as the next call would compute it."""
    weights = {}
    with torch.no_grad():
        for prefix, inner in module.named_modules(prefix=path, remove_duplicate=False):
            if "parametrizations" not in prefix.removeprefix(path).split("."):
                weights.update({f"{prefix}.{name}": tensor for name, tensor in _own_weights(inner, prefix).items()})
    return weights


def _settings_of(module: Any, kind: type) -> dict[str, Any]:
    if isinstance(module, torch.nn.RNNBase):
        names = ["input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout", "bidirectional",
                 "nonlinearity", *(["proj_size"] if module.proj_size else [])]
    else:
        names = [name for name in inspect.signature(kind).parameters if name not in _NO_SETTINGS]
    # These can have only one value in this class.
    if getattr(module, "transposed", False):
        names.remove("padding_mode")
    settings = {}
    for name in names:
        holder = next((each for each in _FLAGS.get(name, (name,)) if hasattr(module, each)), None)
        if holder is None or name == "process_group":
            continue
        is_flag = name in _FLAGS and (parametrize.is_parametrized(module, holder)
                                      or not isinstance(getattr(module, holder), numbers.Number))
        if is_flag:
            settings[name] = parametrize.is_parametrized(module, holder) or getattr(module, holder) is not None
        else:
            settings[name] = getattr(module, holder)
        if name in ("kdim", "vdim") and settings[name] == module.embed_dim:
            settings[name] = None
    return settings


def _literal(value: Any) -> str:
    """Raises ValueError for what no literal spells."""
    if isinstance(value, (list, tuple)):
        return f"({', '.join(map(_literal, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        value = int(value) if isinstance(value, numbers.Integral) else float(value)
        if not math.isfinite(value):
            return repr(value)
    try:
        ast.literal_eval(repr(value))
    except SyntaxError as error:
        raise ValueError(value) from error
    return repr(value)


def _own_weights(module: Any, path: str) -> dict[str, Any]:
    weights = {**dict(module.named_parameters(recurse=False, remove_duplicate=False)),
               **dict(module.named_buffers(recurse=False, remove_duplicate=False))}
    has_other_hooks = bool(module._forward_hooks)
    # The attribute that a hook sets is stale until the next call.
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, prune.BasePruningMethod):
            name, tensor, parts = hook._tensor_name, hook.apply_mask(module), ["orig", "mask"]
        elif isinstance(hook, WeightNorm):
            name, tensor, parts = hook.name, hook.compute_weight(module), ["g", "v"]
        elif isinstance(hook, SpectralNorm):
            name, tensor, parts = hook.name, hook.compute_weight(module, do_power_iteration=False), ["orig", "u", "v"]
        else:
            has_other_hooks = True
            continue
        weights[name] = tensor
        for part in parts:
            weights.pop(f"{name}_{part}", None)
    if has_other_hooks:
        warnings.warn(f"fuselens does not run the forward hooks of {path}", stacklevel=6)
    if parametrize.is_parametrized(module):
        weights.update(_parametrized_weights(module))
    return weights


def _parametrized_weights(module: Any) -> dict[str, Any]:
    """In training, reading a spectral norm would change it."""
    modes = {each: each.training for each in module.parametrizations.modules()}
    module.parametrizations.eval()
    try:
        return {name: getattr(module, name) for name in module.parametrizations}
    finally:
        for each, mode in modes.items():
            each.training = mode
