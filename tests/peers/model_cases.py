"""Programs for what whole models and their training need beyond the basic operators, in the form of operator_cases."""
import torch
import torch.nn.functional as F
from operator_cases import IMAGE, V, X, aten, positive, real, whole

fft = torch.fft


def cplx(*shape, dtype=torch.complex64):
    return lambda: torch.randn(shape, dtype=dtype)


def rotary(x, angles):
    """Llama's rotary embedding."""
    turns = torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(torch.view_as_complex(x.reshape(2, 3, -1, 2)) * turns).flatten(2)


def experts(logits):
    """How a mixture of experts counts the tokens of each."""
    chosen = logits.topk(2).indices
    return torch.histc(chosen.float(), bins=4, min=0, max=4).cumsum(0), torch.histc(logits, 5)


def adam(a, b, da, db):
    weights, gradients = [a * 1, b * 1], [da, db]
    means, squares = [a * 0.1, b * 0.1], [a * a, b * b]
    row = weights[0][1]
    torch._foreach_mul_(weights, 0.99)
    torch._foreach_lerp_(means, gradients, 0.1)
    torch._foreach_addcmul_(squares, gradients, gradients, 0.001)
    roots = torch._foreach_sqrt(squares)
    torch._foreach_div_(roots, [0.5, 0.25])
    torch._foreach_add_(roots, 1e-3)
    torch._foreach_addcdiv_(weights, means, roots, [-0.1, -0.2])
    return row, weights, means


def lists(a, b):
    pair = [a, b]
    results = (torch._foreach_norm(pair), torch._foreach_max(pair), torch._foreach_sub(pair, pair, alpha=3),
               torch._foreach_pow(2.0, pair), torch._foreach_clamp_min(pair, 0.1), torch._foreach_mul(pair, b.sum()),
               torch._foreach_sigmoid(pair), torch._foreach_neg(pair), torch._foreach_round(pair))
    return [result[i] for result in results for i in (0, 1)]


def reshaped_in_place(x):
    y = x * 2
    row = y[0]
    y.t_()
    y.unsqueeze_(0)
    y.add_(1)
    return y @ x, y, row


Z = cplx(3, 4)

CASES = {
    "rotary": (rotary, real(2, 3, 8), real(3, 4)),
    "complex_parts": (lambda z: (z.real * 1, z.imag * 1, z.abs(), z.angle(), z.conj() * 1, z.mH * 1), Z),
    "complex_arithmetic": (lambda z, x: (z * x + z / (x + 3) - 2, z * 1j, z ** 2, z.exp(), z.sqrt(), -z, z == z), Z, V),
    "complex_promotion": (lambda x, z: (x * 2j, x.double() * z, torch.complex(x, x * 2), x.to(torch.cdouble)), X, Z),
    "complex_products": (lambda a, b: (a @ b.t(), torch.einsum("ij,kj->ik", a, b), torch.vdot(a[0], b[0])), Z, Z),
    "complex_reductions": (lambda z: (z.sum(0), z.mean(), z.cumsum(1), torch.linalg.vector_norm(z)), Z),
    "complex_layout": (lambda z, i: (torch.cat([z, z.flip(0)]), z[i], F.pad(z, (1, 2)), torch.where(z.real > 0, z, 0)),
                       cplx(3, 4, dtype=torch.complex128), whole(5)),
    "fft": (lambda z: (fft.fft(z), fft.ifft(z, 7, 0), fft.fft2(z, norm="ortho"), fft.fftshift(z)), Z),
    "real_fft": (lambda x: (fft.rfft(x), fft.rfftn(x, norm="forward"), fft.ihfft(x, 5), fft.fft(x)), real(3, 6)),
    "inverse_real_fft": (lambda z: (fft.irfft(z), fft.irfft2(z, (4, 5)), fft.hfft(z, 7, norm="ortho")), Z),
    "stft": (lambda x, w: torch.stft(x, 8, 3, 6, w, return_complex=True).abs(), real(2, 40), positive(6)),
    "istft": (lambda z, w: torch.istft(z, 8, 2, window=w), cplx(2, 5, 9), positive(8)),
    "windows": (lambda x: x * torch.hann_window(4) + torch.hamming_window(4, False) + torch.blackman_window(4), X),
    "experts": (experts, real(9, 4)),
    "weight_norm": (lambda v, g: (torch._weight_norm(v, g, 0), torch._weight_norm(v, g[:1, :1] * v[:1], 1)),
                    X, real(3, 1)),
    "reshaped_in_place": (reshaped_in_place, X),
    "adam": (adam, X, V, X, V),
    "foreach": (lists, X, V),
    "masked_index": (lambda x, i: aten._unsafe_masked_index(x, (i < 3)[:, None], [i], 0.5), X, whole(6, high=5)),
    "bessel": (lambda x: [getattr(torch.special, name)(x) for name in (
        "bessel_j0", "bessel_y0", "modified_bessel_k0", "scaled_modified_bessel_k1")], positive(3, 4)),
    "incomplete_gamma": (lambda a, x: (torch.igamma(a, x), torch.igammac(a, x)), positive(3, 4), positive(4)),
    "solvers": (lambda a, b: (torch.linalg.inv(a), torch.linalg.solve(a, b), torch.linalg.slogdet(a)[1],
                              torch.linalg.cholesky(a @ a.mT), torch.linalg.solve_triangular(a, b, upper=True)),
                lambda: torch.randn(2, 3, 3) + 4 * torch.eye(3), X),
    "renorm": (lambda x: torch.renorm(x, 2, 0, 1.5), X),
    "kron": (lambda x, y: torch.kron(x, y), X, V),
    "bilinear": (lambda a, b, w: aten._trilinear(a, w, b, [1, 3], [0], [1, 2], [2, 3]), X, X, real(2, 4, 4)),
}

GRADIENTS = {name: ((lambda function: lambda x: function(x * 3))(getattr(F, name)), X) for name in
             "elu celu selu glu hardshrink softshrink hardsigmoid hardswish logsigmoid mish softplus".split()}
GRADIENTS |= {
    "logit": (lambda x: torch.logit(x, 0.2), positive(3, 4)),
    "prelu": (F.prelu, X, V),
    "reflect": (lambda x: F.pad(x, (2, 1, 0, 3), "reflect"), IMAGE),
    "replicate": (lambda x: F.pad(x, (2, 1, 0, 3), "replicate"), IMAGE),
    "diagonal": (lambda x: x.diagonal(1), X),
    "unfold": (lambda x: x.unfold(2, 3, 2), IMAGE),
    "adaptive_max_pool": (lambda x: F.adaptive_max_pool2d(x, (3, 4)), IMAGE),
    "nearest": (lambda x: F.interpolate(x, scale_factor=(1.7, 2.0)), IMAGE),
    "bilinear_resize": (lambda x: F.interpolate(x, (9, 4), mode="bilinear"), IMAGE),
    "bicubic_resize": (lambda x: F.interpolate(x, (5, 11), mode="bicubic", align_corners=True), IMAGE),
    "weight_norm": (lambda v, g: torch._weight_norm(v, g, 0), X, real(3, 1)),
    "rotary": (rotary, real(2, 3, 8), real(3, 4)),
    "spectrum": (lambda x: fft.irfft(fft.rfft(x) * 2j), real(3, 6)),
    "huber_loss": (lambda x, y: F.huber_loss(x, y, delta=0.7), X, X),
    "smooth_l1_loss": (lambda x, y: F.smooth_l1_loss(x, y, beta=0.7, reduction="none"), X, X),
    "binary_cross_entropy": (lambda x, y: F.binary_cross_entropy(x, y.detach()), positive(3, 4), positive(3, 4)),
}
