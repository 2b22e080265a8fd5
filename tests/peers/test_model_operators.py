"""Complex numbers, optimizers, nested graphs, Inductor's primitives and detection, against torch and onnxruntime."""
import numpy
import onnx
import onnxruntime
import pytest
import torch
import torch._inductor.inductor_prims  # noqa: F401
from model_cases import CASES, GRADIENTS
from operator_cases import gradient
from test_operators import aten, core_aten, python, require_agreement, save
from torch._higher_order_ops.scan import scan
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings("ignore")
prims = torch.ops.prims


@pytest.mark.parametrize("spelling", [aten, core_aten, python])
@pytest.mark.parametrize("name", CASES)
def test_values_and_types(fuselens, tmp_path, name, spelling):
    if name == "istft" and spelling is not python:
        pytest.skip("torch cannot trace it with fake tensors")
    program, *makers = CASES[name]
    arguments = [make() for make in makers]
    require_agreement(fuselens, tmp_path, save(tmp_path, *spelling(program, arguments)), program(*arguments))


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients(fuselens, tmp_path, name):
    program, *makers = GRADIENTS[name]
    arguments = [make() for make in makers]
    words = save(tmp_path, *aten(gradient(program), arguments))
    require_agreement(fuselens, tmp_path, words, gradient(program)(*arguments))


def test_a_write_through_a_part_is_refused(fuselens, tmp_path):
    def program(z):
        z = z * 2
        torch.view_as_real(z)[0].zero_()
        return z
    done = fuselens("eval", *save(tmp_path, *aten(program, [torch.randn(3, dtype=torch.cfloat)])), exits=(3,))
    assert "a write to a complex tensor" in done.stderr


def require_dynamo_agreement(fuselens, folder, program, *arguments):
    captured = []

    def backend(module, inputs):
        names = [node.target for node in module.graph.find_nodes(op="placeholder")]
        captured.append((module.print_readable(print_output=False), dict(zip(names, inputs)), module(*inputs)))
        return module
    torch._dynamo.reset()
    torch.compile(program, backend=backend, fullgraph=True)(*arguments)
    (text, tensors, expected), = captured
    require_agreement(fuselens, folder, save(folder, text, tensors), expected)


def test_scan(fuselens, tmp_path):
    require_dynamo_agreement(fuselens, tmp_path,
                             lambda start, xs, w: scan(lambda c, x: (c @ w + x, (c * x).sin()), start, xs),
                             torch.randn(2, 3), torch.randn(4, 2, 3), torch.randn(3, 3))


def test_checkpoint(fuselens, tmp_path):
    require_dynamo_agreement(fuselens, tmp_path,
                             lambda x, w: checkpoint(lambda y: (y @ w).sin(), x, use_reentrant=False),
                             torch.randn(2, 3), torch.randn(3, 3))


@pytest.mark.parametrize("chained", [False, True])
def test_flex_attention(fuselens, tmp_path, chained):
    """Indexing in two steps cannot be done for all scores at once."""
    mask = create_block_mask(lambda b, h, q, k: q > k, None, None, 5, 6, device="cpu")

    def program(q, k, v, bias):
        def modify(score, b, h, i, j):
            return score + (bias[h][j] if chained else bias[h, j]) * (i - j)
        return flex_attention(q, k, v, modify, mask, enable_gqa=True, return_lse=True)
    arguments = torch.randn(2, 4, 5, 8), torch.randn(2, 2, 6, 8), torch.randn(2, 2, 6, 8), torch.randn(4, 6)
    program(*arguments)  # It warns once, which Dynamo cannot trace.
    require_dynamo_agreement(fuselens, tmp_path, program, *arguments)


def test_inductor_primitives(fuselens, tmp_path):
    def program(x, i):
        values, offsets = prims._low_memory_max_pool_with_offsets(x, [3, 2], [2, 1], [1, 0], [1, 2], True)
        indices = prims._low_memory_max_pool_offsets_to_indices(offsets, [3, 2], [7, 6], [2, 1], [1, 0], [1, 2])
        added = torch.ops.aten._unsafe_masked_index_put_accumulate(x[0, 0, 0], i < 6, [i], x[1, 1, 1])
        return (values, offsets, indices, added, *prims.prepare_softmax_online(x, -1), prims.rev(x, [1]),
                prims.inductor_force_stride_order(x, [168, 1, 24, 4]), prims.exp(x))
    arguments = [torch.randn(2, 4, 7, 6), torch.randint(0, 9, (6,))]
    require_agreement(fuselens, tmp_path, save(tmp_path, *aten(program, arguments)), program(*arguments))


def onnx_result(folder, operator, opset, inputs, dtype, **attributes):
    """What onnxruntime gives for a model of one node, which is saved with its inputs."""
    helper = onnx.helper
    values = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
              for name, array in inputs.items()]
    graph = helper.make_graph([helper.make_node(operator, list(inputs), ["y"], **attributes)], "g", values,
                              [helper.make_tensor_value_info("y", dtype, None)])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9), folder / "m.onnx")
    for name, array in inputs.items():
        numpy.save(folder / f"{name}.npy", array)
    return torch.from_numpy(onnxruntime.InferenceSession(folder / "m.onnx").run(None, inputs)[0])


def require_onnx_agreement(fuselens, folder, expected):
    require_agreement(fuselens, folder, (folder / "m.onnx", "--inputs", folder), expected)


def require_torchvision_agreement(fuselens, folder, call, tensors, expected):
    folder.mkdir()
    lines = ["flg 1 fx", *(f"%{name} = input" for name in tensors), f"%y = torch.ops.torchvision.{call}", "return %y"]
    require_agreement(fuselens, folder, save(folder, "\n".join(lines), tensors), expected)


def random_boxes(*shape):
    corners = torch.rand(*shape, 2) * 9 - 1
    return torch.cat([corners, corners + torch.rand(*shape, 2) * 8], -1)


@pytest.mark.parametrize("centred", [0, 1])
def test_non_max_suppression(fuselens, tmp_path, centred):
    boxes, scores = random_boxes(2, 40), torch.rand(2, 3, 40)
    inputs = {"boxes": boxes.numpy(), "scores": scores.numpy(), "most": numpy.array([40 if not centred else 5]),
              "overlap": numpy.array([0.3], "f"), "least": numpy.array([0.2 * centred], "f")}
    kept = onnx_result(tmp_path, "NonMaxSuppression", 11, inputs, onnx.TensorProto.INT64, center_point_box=centred)
    require_onnx_agreement(fuselens, tmp_path, kept)
    if not centred:
        require_torchvision_agreement(fuselens, tmp_path / "fx", "nms.default(%b, %s, 0.3)",
                                      {"b": boxes[0], "s": scores[0, 0]}, kept[(kept[:, :2] == 0).all(1), 2])


@pytest.mark.parametrize("mode, ratio, aligned", [("avg", 0, True), ("avg", 2, False), ("max", 1, True)])
def test_roi_align(fuselens, tmp_path, mode, ratio, aligned):
    image, boxes, batch = torch.randn(2, 3, 7, 9), random_boxes(6), torch.randint(0, 2, (6,))
    pooled = onnx_result(tmp_path, "RoiAlign", 16, {"x": image.numpy(), "rois": boxes.numpy(), "batch": batch.numpy()},
                         onnx.TensorProto.FLOAT, mode=mode, output_height=2, output_width=3, sampling_ratio=ratio,
                         spatial_scale=0.75,
                         coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel")
    require_onnx_agreement(fuselens, tmp_path, pooled)
    if mode == "max":
        return
    rois = torch.cat([batch[:, None], boxes], 1)
    require_torchvision_agreement(fuselens, tmp_path / "fx",
                                  f"roi_align.default(%x, %r, 0.75, 2, 3, {ratio}, {aligned})",
                                  {"x": image, "r": rois}, pooled)
    # The backward operator is the adjoint: <pool(x), g> = <x, backward(g)>.
    shares, folder = torch.randn_like(pooled), tmp_path / "fx"
    text = ("flg 1 fx\n%x = input\n%r = input\n%y = torch.ops.torchvision._roi_align_backward.default("
            f"%x, %r, 0.75, 2, 3, 2, 3, 7, 9, {ratio}, {aligned})\nreturn %y")
    fuselens("eval", *save(folder, text, {"x": shares, "r": rois}), "--save", folder / "out")
    back = torch.from_numpy(numpy.load(folder / "out/output_0.npy"))
    torch.testing.assert_close((image * back).sum(), (pooled * shares).sum(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("parts, inverse, onesided", [(1, 0, 0), (1, 0, 1), (2, 0, 0), (2, 1, 0)])
def test_dft(fuselens, tmp_path, parts, inverse, onesided):
    inputs = {"x": torch.randn(2, 6, 3, parts).numpy(), "length": numpy.array(8)}
    require_onnx_agreement(fuselens, tmp_path, onnx_result(tmp_path, "DFT", 17, inputs, onnx.TensorProto.FLOAT, axis=1,
                                                           inverse=inverse, onesided=onesided))
