"""onnxruntime's fused and quantised operators give the types and values that onnxruntime gives, and have a cost."""
import numpy
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

RANDOM = numpy.random.default_rng(0)
CASES = []


def real(*shape):
    return RANDOM.normal(0, 0.6, shape).astype("f4")


def levels(*shape, dtype="u1"):
    """Small enough that no processor's kernel saturates its 16-bit sums."""
    return RANDOM.integers(*((0, 128) if dtype[0] == "u" else (-64, 64)), shape).astype(dtype)


def scale(*shape):
    return RANDOM.uniform(0.01, 0.03, shape).astype("f4")


def ints(values, dtype="i4"):
    return numpy.array(values, dtype)


def quantised(*shape, dtype="u1"):
    return [levels(*shape, dtype=dtype), scale(), levels(dtype=dtype)]


def case(op, *inputs, results=1, domain="com.microsoft", **attributes):
    CASES.append(pytest.param(op, domain, inputs, results, attributes, id=f"{op}-{len(CASES)}"))


def attention_cases():
    x = real(2, 5, 8)
    masks = [None, ints([5, 3]), ints([5, 4, 1, 2]), ints([[1, 1, 0, 1, 0], [0] * 5]), ints([[0], [0]]),
             RANDOM.integers(0, 2, (2, 5, 5)).astype("i4")]
    for mask in masks:
        case("Attention", x, real(8, 24), real(24), mask, num_heads=2, mask_filter_value=-8.0)
    case("Attention", x, real(8, 20), real(20), None, None, real(1, 2, 5, 5), num_heads=2, scale=0.3,
         qkv_hidden_sizes=[4, 4, 12])
    case("Attention", x, real(8, 24), real(24), ints([8, 6]), real(2, 2, 2, 3, 4), num_heads=2, unidirectional=1,
         results=2)
    case("QAttention", levels(2, 5, 8), levels(8, 24, dtype="i1"), real(24), scale(), scale(24), ints([5, 3]),
         levels(), levels(24, dtype="i1"), num_heads=2)
    case("MultiHeadAttention", x, real(2, 7, 8), real(2, 7, 12), real(28), ints([7, 4]), real(2, 1, 5, 7), num_heads=2)
    case("MultiHeadAttention", x, real(2, 2, 7, 4), real(2, 2, 7, 4), real(24), num_heads=2, scale=0.2)
    case("MultiHeadAttention", x, real(2, 5, 8), real(2, 5, 8), real(24), ints([[1] * 8, [0, 0] + [1] * 6]), None,
         real(2, 2, 3, 4), real(2, 2, 3, 4), num_heads=2, unidirectional=1, results=3)


def group_query_cases():
    def group(queries, past, last, total, *rest, packed=False, **attributes):
        batch = len(last)
        parts = [real(batch, queries, 128), None, None] if packed else [real(batch, queries, n) for n in (64, 32, 32)]
        cache = [real(batch, 2, past, 16) if past else None for _ in range(2)]
        case("GroupQueryAttention", *parts, *cache, ints(last), ints(total), *rest, num_heads=4, kv_num_heads=2,
             results=3, **attributes)

    group(5, 0, [4, 4], 5)
    group(5, 0, [4, 4], 5, real(9, 8), real(9, 8), packed=True, do_rotary=1, scale=0.4)
    group(1, 6, [6, 3], 7, real(9, 8), real(9, 8), do_rotary=1, rotary_interleaved=1)
    group(1, 9, [4, 2], 5, softcap=0.5)
    group(3, 4, [6], 7, real(9, 8), real(9, 8), do_rotary=1, local_window_size=3)
    group(3, 4, [6], 7, real(9, 8), real(9, 8), ints([[2, 0, 5]], "i8"), real(1, 4, 3, 7), do_rotary=1, softcap=0.7)
    group(4, 0, [3], 4, None, None, None, None, real(4))
    group(4, 0, [3], 4, smooth_softmax=1)


def embedding_cases():
    positions = RANDOM.integers(0, 9, (2, 5))
    case("RotaryEmbedding", real(2, 5, 16), positions, real(9, 4), real(9, 4))
    case("RotaryEmbedding", real(2, 3, 5, 8), ints([2], "i8"), real(9, 4), real(9, 4), interleaved=1)
    case("RotaryEmbedding", real(2, 5, 16), positions, real(9, 2), real(9, 2), num_heads=2, rotary_embedding_dim=4)
    ids, mask = positions.astype("i4"), ints([[1, 1, 1, 0, 0], [1] * 5])
    case("EmbedLayerNormalization", ids, ids % 2, real(9, 8), real(7, 8), real(2, 8), real(8), real(8), mask, results=3)
    case("EmbedLayerNormalization", ids, None, real(9, 8), real(7, 8), None, real(8), real(8), None, ids[:1] % 7,
         epsilon=0.01, results=2)
    case("QEmbedLayerNormalization", ids, ids % 2, levels(9, 8), levels(7, 8), levels(2, 8), levels(8), levels(8), mask,
         *(scale() for _ in range(5)), *(levels() for _ in range(5)), results=2)


def fused_cases():
    x = real(2, 3, 8)
    case("SkipLayerNormalization", x, real(2, 3, 8), real(8), real(8), real(8), epsilon=0.01)
    case("SkipLayerNormalization", x, real(3, 8), real(8))
    case("SkipSimplifiedLayerNormalization", x, real(1, 3, 8), real(8), real(8), epsilon=0.01)
    case("SimplifiedLayerNormalization", x, real(8), domain="", epsilon=0.01)
    case("Gelu", x)
    case("BiasGelu", x, real(8))
    case("FastGelu", x, real(8))
    case("QuickGelu", x, alpha=1.0)
    case("FusedMatMul", x, real(2, 5, 8), transB=1, alpha=0.5)
    case("FusedGemm", real(3, 8), real(8, 4), real(4), activation="LeakyRelu", activation_alpha=0.2)
    case("FusedConv", real(1, 2, 5, 5), real(3, 2, 3, 3), real(3), activation="Clip", activation_params=[0.0, 1.0])


def product_cases():
    for bits in (2, 4, 8):
        weight = RANDOM.integers(0, 256, (6, 3, 2 * bits)).astype("u1")
        zeros = RANDOM.integers(0, 256, (6, -(-3 * bits // 8))).astype("u1")
        for zero in (None, zeros):
            case("MatMulNBits", real(2, 3, 40), weight, scale(6, 3), zero, None, real(6), K=40, N=6, block_size=16,
                 bits=bits)
    weight = RANDOM.integers(0, 256, (6, 2, 8)).astype("u1")
    case("MatMulNBits", real(3, 32), weight, scale(12), real(12) + 8, K=32, N=6, block_size=16)
    case("MatMulNBits", real(3, 32), weight, scale(12), None, ints([0, 1] * 16), K=32, N=6, block_size=16)
    case("MatMulNBits", real(3, 32).astype("f2"), weight, scale(12).astype("f2"), K=32, N=6, block_size=16)
    for zero in (None, levels(7, 1)):
        case("GatherBlockQuantized", levels(7, 16), ints([[1, 6], [0, 1]], "i8"), scale(7, 2), zero, block_size=16)
    for columns in ((), (5,)):
        right = levels(8, 5, dtype="i1"), scale(*columns), levels(*columns, dtype="i1")
        case("DynamicQuantizeMatMul", real(2, 3, 8), *right, real(5))
        case("MatMulIntegerToFloat", levels(2, 3, 8), right[0], scale(), right[1], levels(), right[2], real(5))
        case("QGemm", *quantised(3, 8), *right, levels(5, dtype="i4"), alpha=0.5)
        case("QGemm", *quantised(8, 3), right[0].T.copy(), *right[1:], None, scale(), levels(), transA=1, transB=1)
    case("MatMulInteger16", levels(3, 8, dtype="i2"), levels(8, 5, dtype="i2"))


def qlinear_cases():
    for dtype in ("u1", "i1"):
        def tensor(*shape, dtype=dtype):
            return quantised(*shape, dtype=dtype)

        result = tensor()[1:]
        for op in ("QLinearAdd", "QLinearMul"):
            case(op, *tensor(2, 3, 4), *tensor(4), *result)
        case("QLinearSigmoid", *tensor(3, 9), *result)
        case("QLinearLeakyRelu", *tensor(3, 9), *result, alpha=0.2)
        case("QLinearWhere", real(3, 4) > 0, *tensor(3, 4), *tensor(4), *result)
        case("QLinearConcat", *result, *tensor(2, 3), *tensor(2, 4), axis=-1)
        for opset in (11, 13):
            case("QLinearSoftmax", *tensor(2, 3, 4), numpy.array(1 / 256, "f4"),
                 ints(numpy.iinfo(dtype).min, dtype), axis=1, opset=opset)
        for last in (0, 1):
            case("QLinearGlobalAveragePool", *tensor(2, 3, 4, 5), *result, channels_last=last)
            case("QLinearAveragePool", *tensor(2, 5, 6, 5), *result, kernel_shape=[3, 2], strides=[2, 1],
                 pads=[1, 0, 1, 1], channels_last=last)
            case("QLinearConv", *tensor(1, 4, 5, 4), *quantised(3, 4, 2, 2, dtype="i1"), *result, channels_last=last)
    case("QuantizeLinear", real(3, 4), scale(4), levels(4, dtype="u2"), axis=1)
    case("DequantizeLinear", *quantised(3, 4, dtype="i2"))


for cases in (attention_cases, group_query_cases, embedding_cases, fused_cases, product_cases, qlinear_cases):
    cases()


def model_of(op, domain, inputs, results, attributes):
    """The first input is the graph's, and the rest are initializers."""
    names = ["" if value is None else f"x{index}" for index, value in enumerate(inputs)]
    outputs = [f"y{index}" for index in range(results)]
    first = helper.make_tensor_value_info("x0", helper.np_dtype_to_tensor_dtype(inputs[0].dtype), inputs[0].shape)
    weights = [numpy_helper.from_array(numpy.asarray(value), name) for name, value in zip(names, inputs) if name][1:]
    graph = helper.make_graph([helper.make_node(op, names, outputs, domain=domain, **attributes)], op, [first],
                              [onnx.ValueInfoProto(name=name) for name in outputs], weights)
    return helper.make_model(graph, ir_version=10,
                             opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(domain or "unused", 1)])


@pytest.mark.parametrize("op, domain, inputs, results, attributes", CASES)
def test_against_onnxruntime(fuselens, tmp_path, op, domain, inputs, results, attributes):
    model, path = model_of(op, domain, inputs, results, attributes), tmp_path / "model.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    wanted = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x0": inputs[0]})
    # With onnxruntime's types declared, lint finds any that inference gets wrong.
    for output, want in zip(model.graph.output, wanted):
        output.type.CopyFrom(helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(want.dtype), want.shape))
    onnx.save(model, path)
    numpy.save(tmp_path / "x0.npy", inputs[0])
    assert fuselens.json("lint", path)["diagnostics"] == []
    if "MatMul" in op or "Attention" in op or "Gemm" in op:
        assert fuselens.json("cost", path)["matrix_flops"] > 0
    fuselens("eval", path, "--inputs", tmp_path, "--save", tmp_path)
    for index, want in enumerate(wanted):
        got = numpy.load(tmp_path / f"output_{index}.npy")
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.itemsize == 1:
            # A number on a threshold may round either way.
            steps = numpy.abs(got.astype(int) - want.astype(int))
            assert steps.max() <= 1 and steps.mean() < 0.1
        else:
            tolerance = 1e-2 if want.dtype == "f2" else 1e-4
            numpy.testing.assert_allclose(got, want, tolerance, tolerance / 5)


def test_a_layout_that_depends_on_the_processor_is_refused_by_name(fuselens, tmp_path):
    onnx.save(model_of("Conv", "com.microsoft.nchwc", [real(1, 8, 4, 4), real(8, 8, 1, 1)], 1, {}), tmp_path / "m.onnx")
    assert "com.microsoft.nchwc::Conv" in fuselens("eval", tmp_path / "m.onnx", exits=(3,)).stderr


@pytest.mark.parametrize("standard, own, is_wrong", [(17, 1, True), (99, 1, True), (17, 2, False)])
def test_only_its_own_domains_opset_excuses_an_extra_input(fuselens, tmp_path, standard, own, is_wrong):
    model = model_of("BiasGelu", "com.microsoft", [real(2, 4), real(4), real(4)], 1, {})
    model.opset_import[0].version, model.opset_import[1].version = standard, own
    onnx.save(model, tmp_path / "model.onnx")
    findings = fuselens.json("lint", tmp_path / "model.onnx", exits=(0, 1))["diagnostics"]
    assert any(finding["rule"] == "calling-convention" for finding in findings) == is_wrong
