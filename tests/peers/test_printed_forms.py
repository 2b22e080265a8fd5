"""What onnx and torch print is read as the program that they printed."""
import numpy as np
import onnx
import onnx.parser
import onnx.printer
import onnxruntime
import pytest
import torch
from torch import nn

MODEL = """
<ir_version: 8, opset_import: ["" : 13]>
g (float[max_batch,3] x) => (float[max_batch,1] y) <float[3] w = {0.5, -2, 3}> {
    a = Elu <alpha: float = 2.0> (x)
    b = Mul (a, w)
    s = ReduceMax <keepdims = 0> (b)
    z = Sub (s, s)
    p = Greater (s, z)
    c = If (p) <then_branch = t () => (float[] u) { u = Neg (b) }, else_branch = e () => (float[] v) { v = Abs (b) }>
    y = ReduceMean <axes = [1]> (c)
}
"""


def outputs_of(fuselens, source, folder, tensors):
    for name, tensor in tensors.items():
        np.save(folder / f"{name}.npy", tensor)
    fuselens("eval", source, "--inputs", folder, "--save", folder / "out")
    return [np.load(path) for path in sorted((folder / "out").glob("output_*.npy"))]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("printable", [False, True])
def test_onnx_text_computes_what_the_model_does(fuselens, tmp_path, printable):
    model = onnx.parser.parse_model(MODEL)
    source = tmp_path / "model.txt"
    source.write_text(onnx.helper.printable_graph(model.graph) if printable else onnx.printer.to_text(model))
    x = torch.randn(2, 3).numpy()
    tensors = {"x": x, "w": np.float32([0.5, -2, 3])} if printable else {"x": x}
    want = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(outputs_of(fuselens, source, tmp_path, tensors)[0], want[0], rtol=1e-5)


class Mixed(nn.Module):
    def forward(self, x, w):
        f = nn.functional
        with torch.autocast("cpu", dtype=torch.bfloat16):
            low = f.linear(x, w)
            with torch.autocast("cpu", enabled=False):
                full = x @ w
            image = low.reshape(1, 1, 4, 4)
            return (low, full, f.layer_norm(low, (4,), w[0], w[1]), low.softmax(-1) + x, f.mse_loss(low, x), low.prod(),
                    f.conv2d(image, w[None, None]), torch.einsum("ij,jk", x, w), torch.einsum("ij,ij->ij", x, w),
                    torch.tensordot(x, w, 1), torch.cat([low, x]), torch.mv(x, w[0]), torch.dot(x[0], w[0]),
                    torch.addmm(x, x, w), f.pad(image, (1, 1, 1, 1), "reflect"), f.max_pool2d(image, 2),
                    f.scaled_dot_product_attention(x[None], w[None], w[None]), f.prelu(x, w[0]), torch.cdist(low, low))


@pytest.mark.parametrize("exported", [False, True])
def test_autocast_gives_the_dtypes_and_values_of_torch(fuselens, tmp_path, exported):
    x, w = torch.randn(4, 4), torch.randn(4, 4)
    source = tmp_path / "graph.txt"

    def keep(module, _):
        source.write_text(module.print_readable(print_output=False))
        return module

    if exported:
        source.write_text(str(torch.export.export(Mixed(), (x, w))))
    else:
        torch.compile(Mixed(), backend=keep, fullgraph=True)(x, w)
    assert fuselens.json("lint", source)["diagnostics"] == []
    names = ("x", "w") if exported else ("l_x_", "l_w_")
    outputs_of(fuselens, source, tmp_path, dict(zip(names, (x.numpy(), w.numpy()))))
    for index, want in enumerate(Mixed()(x, w)):
        got = np.load(tmp_path / "out" / f"output_{index}.npy")
        np.testing.assert_allclose(got, want.float().numpy(), rtol=0.03, atol=0.03, err_msg=f"output {index}")
