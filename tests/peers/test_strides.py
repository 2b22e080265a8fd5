"""Strides, aliasing and refusals against torch. Each program is traced without running, and then run by both."""
import numpy
import pytest
import torch
import torch.nn.functional as F
from operator_cases import aten
from test_operators import save

SHAPE = (2, 4, 3, 6)

# Ways to lay out a tensor of that shape, starting from a larger one.
LAYOUTS = {
    "contiguous": lambda x: x[:, :, :, :6].contiguous(),
    "channels_last": lambda x: x[:, :, :, :6].contiguous(memory_format=torch.channels_last),
    "transposed": lambda x: x[:, :, :, :6].transpose(1, 2).contiguous().transpose(1, 2),
    "reversed": lambda x: x[:, :, :, :6].permute(3, 2, 1, 0).contiguous().permute(3, 2, 1, 0),
    "gaps": lambda x: x.contiguous(memory_format=torch.channels_last)[:, :, :, ::2],
    "expanded": lambda x: x[:, :1, :, :6].expand(SHAPE),
}

# Each takes that tensor and a contiguous one.
OPERATORS = {
    "clone": lambda x, y: x.clone(),
    "clone_contiguous": lambda x, y: x.clone(memory_format=torch.contiguous_format),
    "clone_channels_last": lambda x, y: x.clone(memory_format=torch.channels_last),
    "contiguous": lambda x, y: x.contiguous(),
    "contiguous_channels_last": lambda x, y: x.contiguous(memory_format=torch.channels_last),
    "to_same": lambda x, y: x.to(torch.float32),
    "to_double": lambda x, y: x.to(torch.float64),
    "to_contiguous": lambda x, y: x.to(memory_format=torch.contiguous_format),
    "to_channels_last": lambda x, y: x.to(memory_format=torch.channels_last),
    "to_copy": lambda x, y: aten._to_copy.default(x),
    "to_copy_contiguous": lambda x, y: aten._to_copy.default(x, memory_format=torch.contiguous_format),
    "zeros_like": lambda x, y: torch.zeros_like(x),
    "full_like": lambda x, y: torch.full_like(x, 2, memory_format=torch.channels_last),
    "new_ones": lambda x, y: x.new_ones(SHAPE),
    "new_empty_strided": lambda x, y: x.new_empty_strided(SHAPE, (1, 2, 60, 10)).zero_(),
    "copy": lambda x, y: aten.copy.default(x, y),
    "neg": lambda x, y: -x,
    "add": lambda x, y: x + y,
    "add_second": lambda x, y: y + x,
    "add_broadcast": lambda x, y: y[0, 0] * x,
    "where": lambda x, y: torch.where(y[:, :1] > 0, x, y),
    "masked_fill": lambda x, y: x.masked_fill(y > 0, 1),
    "clamp": lambda x, y: x.clamp(0, 1),
    "hardtanh": lambda x, y: F.hardtanh(x),
    "gelu": lambda x, y: F.gelu(x),
    "log_sigmoid": lambda x, y: F.logsigmoid(x),
    "dropout": lambda x, y: F.dropout(x, 0.5, False),
    "softmax": lambda x, y: x.softmax(1),
    "layer_norm": lambda x, y: F.layer_norm(x, (6,)),
    "batch_norm": lambda x, y: F.batch_norm(x, y[0, :, 0, 0], y[0, :, 0, 1].exp()),
    "group_norm": lambda x, y: F.group_norm(x, 2),
    "sum": lambda x, y: x.sum(2),
    "mean": lambda x, y: x.mean(0, keepdim=True),
    "max": lambda x, y: x.max(3)[0],
    "cumsum": lambda x, y: x.cumsum(1),
    "sort": lambda x, y: x.sort(2)[0],
    "topk": lambda x, y: x.topk(2, 3)[0],
    "matmul": lambda x, y: x @ y.transpose(2, 3),
    "linear": lambda x, y: F.linear(x, y[0, 0], y[0, 0, :, 0]),
    "conv": lambda x, y: F.conv2d(x, y[:, :, :2, :2].contiguous()),
    "conv_weight": lambda x, y: F.conv2d(y, x[:, :, :2, :2]),
    "max_pool": lambda x, y: F.max_pool2d(x, 2, 1),
    "avg_pool": lambda x, y: F.avg_pool2d(x, 2, 1),
    "adaptive_pool": lambda x, y: F.adaptive_avg_pool2d(x, 2),
    "interpolate": lambda x, y: F.interpolate(x, scale_factor=2.0),
    "attention": lambda x, y: F.scaled_dot_product_attention(x, y, y),
    "cat": lambda x, y: torch.cat([x, x], 1),
    "cat_mixed": lambda x, y: torch.cat([x, y], 1),
    "cat_one": lambda x, y: torch.cat([x]),
    "stack": lambda x, y: torch.stack([x, x]),
    "pad": lambda x, y: F.pad(x, (1, 1)),
    "pad_nothing": lambda x, y: F.pad(x, (0, 0)),
    "pad_reflect": lambda x, y: F.pad(x, (1, 1, 1, 1), "reflect"),
    "flip": lambda x, y: x.flip(1),
    "repeat": lambda x, y: x.repeat(1, 1, 1, 1),
    "tril": lambda x, y: x.tril(),
    "pixel_shuffle": lambda x, y: F.pixel_shuffle(x, 2),
    "gather": lambda x, y: x.gather(1, (y > 0).long()),
    "index_select": lambda x, y: x.index_select(1, (y[0, 0, 0] > 0).long()),
    "scatter": lambda x, y: x.scatter(1, (y[:, :1] > 0).long(), 1.0),
    "slice_scatter": lambda x, y: x.slice_scatter(y[:, :2], 1, 0, 2),
    "permute_copy": lambda x, y: aten.permute_copy.default(x, [0, 2, 1, 3]),
    "view_copy": lambda x, y: aten.view_copy.default(x, [8, 18]),
    "expand_copy": lambda x, y: aten.expand_copy.default(x, [2, *SHAPE]),
    "reshape": lambda x, y: x.reshape(2, 4, 18),
    "flatten": lambda x, y: x.flatten(0, 1),
    "view_inner": lambda x, y: x.view(2, 4, 18),
    "view_outer": lambda x, y: x.view(8, 3, 6),
    "view_split": lambda x, y: x.view(2, 2, 2, 3, 3, 2),
    "view_as": lambda x, y: x.view_as(y.flatten()),
    "unsafe_view": lambda x, y: aten._unsafe_view.default(x, [2, 12, 6]),
    "as_strided": lambda x, y: x.as_strided((3, 4), (1, 5)),
    "unfold": lambda x, y: x.unfold(3, 3, 3),
    "diagonal": lambda x, y: x.diagonal(1, 1, 3),
    "add_in_place": lambda x, y: x.add_(y),
    "copy_in_place": lambda x, y: x.copy_(y),
    "fill_in_place": lambda x, y: x.fill_(3),
    "add_overlapping": lambda x, y: x[1:].add_(x[:1]),
    "add_shifted": lambda x, y: y.view(-1)[1:].add_(y.view(-1)[:-1]),
}

# Each takes a float matrix, and integers that are -1, 0 and 1.
EDGES = {
    "index": lambda x, i: x[i],
    "index_beyond": lambda x, i: x[i + 2],
    "index_put": lambda x, i: x.index_put((i[:2],), x[0]),
    "index_put_dtype": lambda x, i: x.index_put((i[:2],), x[0].double()),
    "index_select": lambda x, i: x.index_select(0, i),
    "index_select_matrix": lambda x, i: x.index_select(0, i[None] + 1),
    "index_select_narrow": lambda x, i: x.index_select(0, (i + 1).short()),
    "index_add": lambda x, i: x.index_add(0, i, x),
    "index_copy": lambda x, i: x.index_copy(0, i, x),
    "index_fill": lambda x, i: x.index_fill(0, i, 1),
    "gather": lambda x, i: x.gather(1, i[None]),
    "take": lambda x, i: x.take(i),
    "take_along_dim": lambda x, i: x.take_along_dim(i[None], 1),
    "scatter": lambda x, i: x.scatter(1, i[None], 1.0),
    "scatter_add": lambda x, i: x.scatter_add(1, i[None], x),
    "embedding": lambda x, i: F.embedding(i, x),
    "one_hot": lambda x, i: F.one_hot(i, 3),
    "one_hot_beyond": lambda x, i: F.one_hot(i + 1, 2),
    "nll_loss": lambda x, i: F.nll_loss(x, i),
    "nll_loss_ignored": lambda x, i: F.nll_loss(x, i, ignore_index=-1),
    "reshape": lambda x, i: x.reshape(5, -1),
    "backward_slice": lambda x, i: x[::-1],
    "floor_divide": lambda x, i: i // i,
    "remainder": lambda x, i: i % 0,
    "true_divide": lambda x, i: i / i,
    "negative_power": lambda x, i: i ** -1,
    "negative_powers": lambda x, i: (i + 2) ** i,
    "assert": lambda x, i: (aten._assert_async.msg(i.min() >= 0, "negative"), x)[1],
    "assert_holds": lambda x, i: (aten._assert_async.msg(i.max() >= 0, "negative"), x)[1],
    "assert_scalar": lambda x, i: (aten._assert_scalar.default(x.size(0) == 2, "size"), x)[1],
    "range": lambda x, i: (aten.sym_constrain_range.default(i[2].item(), min=2), x)[1],
    "range_holds": lambda x, i: (aten.sym_constrain_range.default(i[0].item(), max=2), x)[1],
    "range_of_size": lambda x, i: (aten.sym_constrain_range_for_size.default(i[0].item()), x)[1],
    "metadata": lambda x, i: (aten._assert_tensor_metadata.default(x, dtype=torch.float16), x)[1],
    "metadata_holds": lambda x, i: (aten._assert_tensor_metadata.default(x, [3, 4], dtype=torch.float32), x)[1],
    "matmul_dtypes": lambda x, i: x.double() @ x.t(),
    "conv_bias_dtype": lambda x, i: F.conv1d(x[None], x[None], x[0, :1].double()),
    "float_into_integers": lambda x, i: i.add_(0.5),
    "subtract_booleans": lambda x, i: (x > 0) - x,
    "negate_booleans": lambda x, i: -(x > 0),
    "silu_of_integers": lambda x, i: F.silu(i),
    "integer_mask": lambda x, i: x.masked_fill(i[:, None], 0),
    "max_of_nothing": lambda x, i: x[:0].amax(0),
    "max_beside_nothing": lambda x, i: x[:0].amax(1),
    "argmax_of_nothing": lambda x, i: x[:0].argmax(),
    "sum_of_nothing": lambda x, i: x[:0].sum(0),
    "softmax_of_nothing": lambda x, i: x[:0].softmax(0),
}


def run_both(fuselens, folder, program, tensors):
    """The outputs of torch and of Fuselens, after checking that one raises only if the other does."""
    module = torch.fx.symbolic_trace(program)
    words = save(folder, module.code, tensors)
    try:
        expected = module(*tensors.values())
    except (RuntimeError, IndexError, ValueError):
        refusal = fuselens("eval", *words, exits=(1, 3)).stderr
        assert "cannot evaluate" in refusal and "no kernel" not in refusal and "unknown" not in refusal
        return [], []
    fuselens("eval", *words, "--save", folder / "out")
    return expected, [numpy.load(folder / "out" / f"output_{i}.npy") for i in range(len(expected))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", OPERATORS)
def test_strides_and_aliasing(fuselens, tmp_path, name, layout):
    def program(x, y):
        operand = LAYOUTS[layout](x)
        result = OPERATORS[name](operand, y)
        before = result.clone()
        operand.fill_(7)  # The result follows if it shares the operand's memory.
        return before, result, y.new_tensor(result.stride())

    tensors = {"x": torch.randn(2, 4, 3, 12), "y": torch.randn(SHAPE)}
    expected, got = run_both(fuselens, tmp_path, program, tensors)
    for want, have in zip(expected[:2], got):
        torch.testing.assert_close(torch.from_numpy(have), want, rtol=1e-4, atol=1e-4)
    if expected:
        telling = numpy.array(expected[0].shape) > 1
        assert got[2][telling].tolist() == expected[2].numpy()[telling].tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EDGES)
def test_refusals(fuselens, tmp_path, name):
    tensors = {"x": torch.randn(3, 4), "i": torch.tensor([-1, 0, 1])}
    for want, have in zip(*run_both(fuselens, tmp_path, lambda x, i: (EDGES[name](x, i),), tensors)):
        torch.testing.assert_close(torch.from_numpy(have), want, equal_nan=True)
