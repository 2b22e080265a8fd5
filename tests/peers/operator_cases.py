"""Small torch programs, each with makers of its random arguments."""
import torch
import torch.nn.functional as F

aten = torch.ops.aten


def real(*shape, dtype=torch.float32):
    return lambda: torch.randn(shape).to(dtype)


def positive(*shape):
    return lambda: torch.rand(shape) * 0.8 + 0.1


def whole(*shape, low=0, high=3, dtype=torch.int64):
    return lambda: torch.randint(low, high, shape).to(dtype)


def mask(*shape):
    return lambda: torch.rand(shape) > 0.5


def gradient(function):
    """The gradient with respect to every floating argument, which brings in the backward operators."""
    def program(*arguments):
        floating = tuple(i for i, argument in enumerate(arguments) if argument.is_floating_point())
        return torch.func.grad(lambda *inner: function(*inner).sin().sum(), floating)(*arguments)
    return program


def written(x, y):
    x = x * 1
    row = x[1]
    x.relu_()
    x[:, 1:3].add_(y[:, :2], alpha=2)
    x.t()[0].fill_(7.0)
    x.view(-1)[5:].mul_(-1)
    x.t().reshape(-1).zero_()
    return row, x


X, V, IMAGE = real(3, 4), real(4), real(2, 4, 7, 6)
SIGNED = whole(3, 4, low=-9, high=9)
HEADS = real(2, 4, 5, 8)

CASES = {}
for name in ("abs sign square floor ceil trunc frac round neg exp exp2 expm1 sin cos tan atan sinh cosh asinh sinc erf "
             "erfc deg2rad rad2deg isnan isinf isfinite signbit relu sigmoid tanh logical_not nan_to_num sum mean prod "
             "max min argmax argmin any all var std var_mean std_mean count_nonzero t flatten triu tril diag "
             "diag_embed zeros_like ones_like clone sort argsort").split():
    CASES[name] = (lambda function: lambda x: function(x))(getattr(torch, name)), X
for name in "sqrt rsqrt reciprocal log log2 log10 log1p asin acos atanh lgamma logit".split():
    CASES[name] = (lambda function: lambda x: function(x))(getattr(torch, name)), positive(3, 4)
for name in ("relu6 silu mish hardswish softsign logsigmoid tanhshrink gelu leaky_relu elu celu selu hardtanh "
             "hardsigmoid softplus hardshrink softshrink glu normalize").split():
    CASES[name] = (lambda function: lambda x: function(x * 3))(getattr(F, name)), X
for name in ("add sub mul div floor_divide remainder fmod maximum minimum fmax fmin eq ne lt le gt ge logical_and "
             "logical_or logical_xor atan2 hypot copysign logaddexp rsub").split():
    CASES[name] = (lambda function: lambda x, y: function(x, y))(getattr(torch, name)), X, V
for name in "floor_divide remainder fmod div pow bitwise_and bitwise_or bitwise_xor bitwise_left_shift gcd".split():
    CASES[name + "_int"] = (lambda function: lambda x, y: function(x, y))(getattr(torch, name)), SIGNED, whole(4, low=1)

CASES |= {
    "promotion": (lambda i, h, d, b, u: (i * 2.5, i + h, h * d, h + 1.5, b + 1, b * h, u - 3, u + i, i / 2, i.sum()),
                  whole(3, dtype=torch.int8), real(3, dtype=torch.float16), real(dtype=torch.float64), mask(3),
                  whole(3, dtype=torch.uint8)),
    "casts": (lambda x: (x.to(torch.int32), x.half(), x.bfloat16().float(), x.bool(), x.double()), X),
    "rounding_modes": (lambda x: (torch.div(x, 4, rounding_mode="floor"), x.div(4, rounding_mode="trunc")), SIGNED),
    "where": (lambda m, x: (torch.where(m, x, 0.5), x.masked_fill(~m, -1), x.clamp(-0.5, 0.25)), mask(3, 1), X),
    "ternaries": (lambda x, y: (torch.addcmul(x, y, y, value=2), torch.addcdiv(x, x, y), x.lerp(y, 0.25)), X, V),
    "reductions": (lambda x: (x.sum((0, 2), True), x.mean(-1), x.amax((1, 2)), x.amin(0), x.prod(1), x.logsumexp(1),
                              x.argmax(1), x.argmin(2, True), (x > 0).any(1), (x > 0).all(0)), real(2, 3, 4)),
    "spread": (lambda x: (x.var(1, unbiased=False), x.std(0, keepdim=True), torch.var(x, 1, correction=2)), X),
    "norms": (lambda x: (torch.linalg.vector_norm(x, 1, 1), torch.linalg.vector_norm(x, 3), x.norm(dim=0)), X),
    "extremes": (lambda x: (x.max(1)[0], x.min(0, True)[1], x.topk(2)[1], x.sort(0, True)[0]), X),
    "running": (lambda x: (x.cumsum(1), x.cumprod(0), torch.diff(x, prepend=x[:, :1])), X),
    "distances": (lambda x, y: (torch.cdist(x, y, 1.5), F.pdist(x), F.cosine_similarity(x, y)), X, X),
    "softmax": (lambda x: (x.softmax(0), F.log_softmax(x, -1), F.softmin(x, 1)), X),
    "matmul": (lambda a, b, v: (a @ b, v @ b, a @ v), real(2, 1, 3, 4), real(5, 4, 2), V),
    "addmm": (lambda a, b, c: torch.addmm(c, a, b.t(), beta=0.5, alpha=2), X, real(5, 4), real(5)),
    "baddbmm": (lambda a, b, c: torch.baddbmm(c, a, b), real(2, 3, 4), real(2, 4, 5), real(5)),
    "linear": (lambda x, w, b: F.linear(x, w, b), real(2, 3, 4), real(5, 4), real(5)),
    "einsum": (lambda a, b, c: (torch.einsum("...ij,jk,kk->...ki", a, b, c), torch.einsum("ii", c)),
               real(2, 3, 4), real(4, 5), real(5, 5)),
    "tensordot": (lambda a, b: torch.tensordot(a, b, ([2, 0], [0, 1])), real(2, 3, 4), real(4, 2, 5)),
    "vectors": (lambda x, v: (torch.outer(v, v), torch.mv(x, v), torch.dot(v, v), torch.linalg.cross(x, x * x, dim=0)),
                X, V),
    "conv1d": (lambda x, w: F.conv1d(x, w, None, 2, 1), real(2, 3, 9), real(4, 3, 3)),
    "conv2d": (lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2), IMAGE, real(6, 2, 3, 2), real(6)),
    "conv2d_same": (lambda x, w: F.conv2d(x, w, padding="same"), IMAGE, real(3, 4, 2, 3)),
    "conv3d": (lambda x, w: F.conv3d(x, w), real(1, 2, 4, 4, 4), real(3, 2, 2, 3, 1)),
    "conv_transpose2d": (lambda x, w, b: F.conv_transpose2d(x, w, b, 2, 1, (1, 0), 2),
                         IMAGE, real(4, 3, 3, 2), real(6)),
    "max_pool": (lambda x: (F.max_pool2d(x, 3, 2, 1, ceil_mode=True), F.max_pool2d(x, 2, return_indices=True)[1]),
                 IMAGE),
    "avg_pool": (lambda x: (F.avg_pool2d(x, 3, 2, 1, True), F.avg_pool2d(x, 3, 2, 1, True, False),
                            F.avg_pool1d(x[0], 2)), IMAGE),
    "adaptive_pool": (lambda x: (F.adaptive_avg_pool2d(x, (3, 4)), F.adaptive_max_pool2d(x, 2)), IMAGE),
    "columns": (lambda x: (F.unfold(x, 2, 1, 1, 2), F.fold(F.unfold(x, 3, padding=1), (7, 6), 3, padding=1)), IMAGE),
    "batch_norm": (lambda x, m, v, w, b: (F.batch_norm(x, m, v, w, b), F.batch_norm(x, None, None, w, b, True)),
                   IMAGE, V, positive(4), V, V),
    "layer_norm": (lambda x, w: (F.layer_norm(x, (4,), w, w), F.layer_norm(x, (3, 4)), F.rms_norm(x, (4,), w)), X, V),
    "group_norm": (lambda x, w: (F.group_norm(x, 2, w, w), F.instance_norm(x, weight=w, bias=w)), IMAGE, V),
    "group_norm_backward": (lambda g, x, w: aten.native_group_norm_backward(
        g, x, aten.native_group_norm(x, w, w, 2, 4, 42, 2, 1e-5)[1],
        aten.native_group_norm(x, w, w, 2, 4, 42, 2, 1e-5)[2], w, 2, 4, 42, 2, [True] * 3), IMAGE, IMAGE, V),
    "local_response_norm": (lambda x: F.local_response_norm(x, 2, 0.5), IMAGE),
    "prelu": (lambda x, w: F.prelu(x, w), IMAGE, V),
    "attention": (lambda q, k, m: (F.scaled_dot_product_attention(q, k, k, m),
                                   F.scaled_dot_product_attention(q, k, k, is_causal=True, scale=0.3),
                                   F.scaled_dot_product_attention(q, k[:, :2], k[:, 2:], enable_gqa=True)),
                  HEADS, HEADS, mask(5, 5)),
    "views": (lambda x: (x.reshape(-1, 4), x.permute(2, 0, 1), x.transpose(0, -1).flatten(1), x.unsqueeze(1).squeeze(),
                         x[:1].expand(5, -1, 4), x.movedim(0, 2), x.unflatten(2, (2, -1)), x.narrow(1, 1, 2),
                         x.diagonal(1, 1, 2), x.unfold(2, 2, 1), x.as_strided((2, 2), (3, 1), 2)), real(2, 3, 4)),
    "pieces": (lambda x: (x.split(3, 1)[1], x.split([1, 2])[1], x.chunk(3, 1)[1], x.unbind(1)[2],
                          x.tensor_split(3, 1)[0]), X),
    "subscripts": (lambda x, i: (x[1:, None, ::2], x[..., -1], x[i], x[:, i, 1:], x[i, :, i], x[0, i], x[[1, 0]]),
                   real(3, 4, 5), whole(2, 2)),
    "joining": (lambda x: (torch.cat([x, x[:1]]), torch.stack([x, -x], -1), x.repeat(2, 1, 2), x.flip(0, 1),
                           x.roll(-1, 1), x.roll(5), x.repeat_interleave(2, 0), torch.hstack([x, x])), X),
    "padding": (lambda x: [F.pad(x, (1, 2, -1, 0), value=3.0)]
                + [F.pad(x, (2, 1, 0, 3), mode) for mode in ("reflect", "replicate", "circular")], IMAGE),
    "shuffles": (lambda x: (F.pixel_shuffle(x, 2), F.pixel_unshuffle(x[:, :, :6], 3), F.channel_shuffle(x, 2)), IMAGE),
    "kthvalue_of_ties": (lambda x: (*x.kthvalue(3, 1), *x.kthvalue(17, 1), *x.kthvalue(2, 0)), whole(9, 23)),
    "gathers": (lambda x, i: (x.gather(1, i), x.index_select(0, i[0]), F.embedding(i, x), F.one_hot(i, 5), x.take(i)),
                X, whole(3, 2)),
    "scatters": (lambda x, i: (x.scatter(1, i[:, :1], 9.0), x.scatter_add(0, i, x), x.index_add(1, i[0], x[:, :2]),
                               x.scatter_reduce(1, i, x, "mean"), x.scatter_reduce(1, i, x, "amax", include_self=False),
                               x.index_put((i[0],), x[0], True), x.index_fill(0, i[0], 2),
                               x.slice_scatter(x[:, :2] * 2, 1, 1, 3), x.select_scatter(x[0], 0, 2)), X, whole(3, 2)),
    "masks": (lambda x, m: x.masked_scatter(m, x * 2), X, mask(3, 4)),
    "creation": (lambda x: (x + torch.arange(4), x.new_ones(2), torch.full_like(x, 2), x * torch.eye(3, 4),
                            x + torch.linspace(0, 1, 4), x.new_full((2,), 3), x + torch.arange(0.5, 2.5, 0.5)), X),
    "interpolate": (lambda x: (F.interpolate(x, scale_factor=2.0), F.interpolate(x, (5, 9), mode="bilinear"),
                               F.interpolate(x, (9, 4), mode="bicubic", align_corners=True),
                               F.interpolate(x, (3, 11), mode="nearest-exact")), IMAGE),
    "grid_sample": (lambda x, g: [F.grid_sample(x, g, mode, padding, aligned) for mode, padding, aligned in [
        ("bilinear", "zeros", False), ("nearest", "border", True), ("bicubic", "reflection", False)]],
        IMAGE, real(2, 3, 3, 2)),
    "losses": (lambda x, t: (F.cross_entropy(x, t, ignore_index=1, reduction="sum"), F.nll_loss(x, t),
                             F.mse_loss(x, x * x), F.smooth_l1_loss(x, -x),
                             F.binary_cross_entropy_with_logits(x, x.sigmoid())), X, whole(3)),
    "in_place": (written, X, X),
}

GRADIENTS = {
    "activations": (lambda x: F.gelu(x) + F.silu(x) + x.relu() + x.tanh() * x.sigmoid() + F.leaky_relu(x), X),
    "softmax": (lambda x: x.softmax(0) * x.log_softmax(1), X),
    "views": (lambda x: x[1] * x[1:, ::2].sum(), X),
    "linear": (F.linear, real(2, 3, 4), real(5, 4), real(5)),
    "conv2d": (lambda x, w, b: F.conv2d(x, w, b, 2, 1, 1, 2), IMAGE, real(6, 2, 3, 3), real(6)),
    "conv_transpose2d": (lambda x, w: F.conv_transpose2d(x, w, None, 2, 1, 1), IMAGE, real(4, 3, 3, 3)),
    "pooling": (lambda x: F.max_pool2d(x, 3, 2, 1) + F.avg_pool2d(x, 3, 2, 1) + F.adaptive_avg_pool2d(x, (4, 3)),
                IMAGE),
    "layer_norm": (lambda x, w, b: F.layer_norm(x, (4,), w, b), X, V, V),
    "batch_norm": (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), IMAGE, V, V),
    "embedding": (lambda i, w: F.embedding(i, w, 1), whole(5), X),
    "attention": (lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True), HEADS, HEADS, HEADS),
    "cross_entropy": (F.cross_entropy, X, whole(3)),
}

MODULES = {
    "cnn": (lambda: torch.nn.Sequential(
        torch.nn.Conv2d(4, 6, 3, padding=1, bias=False, padding_mode="reflect"), torch.nn.BatchNorm2d(6),
        torch.nn.ReLU(inplace=True), torch.nn.MaxPool2d(2), torch.nn.ConvTranspose2d(6, 4, 2, 2),
        torch.nn.GroupNorm(2, 4), torch.nn.PReLU(4), torch.nn.Upsample(scale_factor=2), torch.nn.InstanceNorm2d(4),
        torch.nn.ZeroPad2d(1), torch.nn.AvgPool2d(2), torch.nn.Hardswish(), torch.nn.AdaptiveAvgPool2d((2, 2)),
        torch.nn.Flatten(), torch.nn.Dropout(), torch.nn.Linear(16, 3), torch.nn.Softmax(1)), IMAGE),
    "language": (lambda: torch.nn.Sequential(
        torch.nn.Embedding(3, 8), torch.nn.LayerNorm(8), torch.nn.GELU("tanh"), torch.nn.RMSNorm(8), torch.nn.ELU(0.5),
        torch.nn.Identity(), torch.nn.LeakyReLU(0.2)), whole(2, 5)),
    "lstm": (lambda: torch.nn.Sequential(torch.nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True)), real(2, 5, 4)),
    "gru": (lambda: torch.nn.Sequential(torch.nn.GRU(4, 3)), real(5, 2, 4)),
}
