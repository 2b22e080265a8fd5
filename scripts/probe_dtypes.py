#!/usr/bin/env python3
"""Usage: scripts/probe_dtypes.py | fuselens dtypes compress - -o resources/tables/dtypes.yaml

Remakes the built-in dtype table, bar its first line. Calls each operator on the CPU with every combination of
dtypes, and prints those that PyTorch accepts, with the dtypes that it returns, as an uncompressed table. Needs torch.
"""
import itertools
import json
import warnings
from typing import Any, Iterator, NamedTuple

import torch

DTYPES = {
    "Bool": torch.bool, "Byte": torch.uint8, "Char": torch.int8, "Short": torch.int16, "Int": torch.int32,
    "Long": torch.int64, "Half": torch.float16, "BFloat16": torch.bfloat16, "Float": torch.float32,
    "Double": torch.float64,
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}


class Slot(NamedTuple):
    """A tensor argument, to be tried with each dtype."""
    shape: tuple[int, ...]


VECTOR, MATRIX, BATCH, IMAGE = Slot((2,)), Slot((2, 2)), Slot((2, 2, 2)), Slot((2, 2, 2, 2))

# Operators, and the arguments to call them with. Where a scalar's kind changes the result, both kinds are listed.
CALLS: list[tuple[str, list[Any]]] = [
    ("abs acos acosh asin asinh atan atanh bitwise_not ceil clone cos cosh erf exp expm1 floor gelu hardtanh isinf "
     "isnan leaky_relu log log1p log2 log10 logical_not neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt "
     "tan tanh trunc alias_copy t_copy tril argmax argmin amax amin elu", [MATRIX]),
    ("add.Tensor sub.Tensor mul.Tensor div.Tensor atan2 maximum minimum pow.Tensor_Tensor remainder.Tensor fmod.Tensor "
     "floor_divide eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor logical_and logical_or logical_xor "
     "bitwise_and.Tensor bitwise_or.Tensor bitwise_xor.Tensor mm", [MATRIX, MATRIX]),
    *(("add.Scalar sub.Scalar mul.Scalar div.Scalar pow.Tensor_Scalar eq.Scalar ne.Scalar lt.Scalar le.Scalar "
       "gt.Scalar ge.Scalar clamp", [MATRIX, scalar]) for scalar in (2, 2.5, True)),
    ("bmm", [BATCH, BATCH]),
    ("addmm where.self", [MATRIX, MATRIX, MATRIX]),
    ("linear", [MATRIX, MATRIX, VECTOR]),
    ("_softmax _log_softmax", [MATRIX, 1, False]),
    ("max.dim min.dim unsqueeze_copy squeeze_copy.dim", [MATRIX, 0]),
    ("permute_copy", [MATRIX, [1, 0]]),
    ("view_copy expand_copy repeat constant_pad_nd", [MATRIX, [2, 2]]),
    ("squeeze_copy.dims", [MATRIX, [0]]),
    ("transpose_copy.int select_copy.int slice_copy.Tensor", [MATRIX, 0, 1]),
    ("split_with_sizes_copy", [MATRIX, [1, 1]]),
    ("embedding", [MATRIX, VECTOR]),
    ("index_select", [MATRIX, 0, VECTOR]),
    ("gather", [MATRIX, 0, MATRIX]),
    ("masked_fill.Scalar", [MATRIX, MATRIX, 1]),
    ("avg_pool2d max_pool2d_with_indices _adaptive_avg_pool2d", [IMAGE, [2, 2]]),
    ("convolution", [IMAGE, IMAGE, VECTOR, [1, 1], [0, 0], [1, 1], False, [0, 0], 1]),
    ("native_layer_norm", [MATRIX, [2], VECTOR, VECTOR, 1e-5]),
]


def operator_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def accepted(operator: Any, arguments: list[Any]) -> Iterator[dict[str, str]]:
    """The dtype of each tensor argument and result, for each call that succeeds."""
    schema = operator._schema
    slots = [place for place, argument in enumerate(arguments) if isinstance(argument, Slot)]
    for choice in itertools.product(DTYPES, repeat=len(slots)):
        given = list(arguments)
        for place, dtype in zip(slots, choice):
            given[place] = torch.ones(arguments[place].shape, dtype=DTYPES[dtype])
        try:
            returned = operator(*given)
        except (RuntimeError, NotImplementedError, IndexError, TypeError):
            continue
        row = {schema.arguments[place].name: dtype for place, dtype in zip(slots, choice)}
        for place, result in enumerate(returned if isinstance(returned, tuple) else [returned]):
            tensor = result[0] if isinstance(result, list) else result
            row[schema.returns[place].name or f"__ret_{place}"] = NAMES[tensor.dtype]
        yield row


def main() -> None:
    warnings.simplefilter("ignore")
    rows: dict[str, list[dict[str, str]]] = {}
    for names, arguments in CALLS:
        for name in names.split():
            rows.setdefault(name, []).extend(accepted(operator_named(name), arguments))
    aliases = {name: [name] for name in DTYPES}
    print(json.dumps([{"func": f"aten::{name}", "type_alias": aliases, "type_constraint": rows[name]}
                      for name in sorted(rows)], indent=1))


if __name__ == "__main__":
    main()
