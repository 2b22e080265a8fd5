// Softmax and the normalization layers.
#include "core/ops/array/window.h"
#include "core/ops/cells.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

struct Normalized {
    Array output, mean, variance, inverseDeviation;
};

/// To mean 0 and variance 1 over `axes`, in at least f32.
Normalized standardize(const Array& input, const Ints& axes, const Array& eps)
{
    requireFloating(input);
    const Array wide = widened(input);
    Normalized result{.mean = mean(wide, axes, true)};
    const Array centred = wide - result.mean;
    result.variance = mean(centred * centred, axes, true);
    result.inverseDeviation = 1 / sqrt(result.variance + eps);
    result.output = centred * result.inverseDeviation;
    return result;
}

/// A weight or a bias: an operand, or a module's own tensor of shape `dims`.
std::optional<Array> affine(const Args& args, const char* name, const Dims& dims)
{
    const bool isBias = name == std::string_view("bias");
    if (!args.isModule())
        return args.optionalTensor(name);
    if (!args.flag("affine") || (isBias && args.given("has_bias") && !args.flag("has_bias")))
        return std::nullopt;
    return args.state(name, dims, isBias ? Role::Bias : Role::Scale);
}

Array perChannel(const Array& vector, const Array& input)
{
    requireEqual(input.dim(1), vector.isRanked() ? vector.count() : Dim(),
                 "the input's channels and a parameter's length");
    return along(vector, 1, input.rank());
}

Array withChannelAffine(Array normalized, const Args& args, const Array& input)
{
    if (const auto weight = affine(args, "weight", {input.dim(1)}))
        normalized = normalized * perChannel(*weight, input);
    if (const auto bias = affine(args, "bias", {input.dim(1)}))
        normalized = normalized + perChannel(*bias, input);
    return cast(normalized, input.dtype());
}

Array statistic(const Args& args, const char* name, Role role)
{
    return args.isModule() ? args.state(name, {args.size("num_features")}, role) : args.tensor(name);
}

Array withRunningStatistics(const Args& args, const Array& input)
{
    const Array deviation = sqrt(widened(statistic(args, "running_var", Role::Variance)) + args.tensor("eps"));
    const auto weight = affine(args, "weight", {input.dim(1)});
    const auto bias = affine(args, "bias", {input.dim(1)});
    const Array scale = (weight ? perChannel(*weight, input) : 1) / perChannel(deviation, input);
    const Array centre = perChannel(statistic(args, "running_mean", Role::Bias), input);
    const Array shift = (bias ? perChannel(*bias, input) : 0) - cast(centre, DType::F64) * scale;
    return scaleAndShift(input, scale, shift);
}

/// The scratch memory that cuDNN's forms return, which is empty elsewhere.
void addReserve(Data& results, const Args& args)
{
    if (args.flag("reserves"))
        results.emplace_back(Array::blank(DType::U8, {0}));
}

Datum batchNormInTraining(const Args& args, const Array& input)
{
    Ints axes = axesFrom(input);
    axes.erase(axes.begin() + 1);
    const Normalized batch = standardize(input, axes, args.tensor("eps"));
    Data results{withChannelAffine(batch.output, args, input)};
    if (!args.isOnnx())
        results.insert(results.end(), {flatten(batch.mean), flatten(batch.inverseDeviation)});
    addReserve(results, args);
    if (args.given("running_mean")) {
        // PyTorch's momentum is the share of the new, and its running variance is unbiased; ONNX has neither so.
        const double share = args.isOnnx() ? 1 - args.number("momentum") : args.number("momentum");
        const Array count = countAlong(input, axes);
        const Array variance = args.isOnnx() ? batch.variance : batch.variance * count / (count - 1);
        for (const auto& [name, fresh] : {std::pair("running_mean", batch.mean), std::pair("running_var", variance)}) {
            const Array running = args.tensor(name);
            const Array updated = cast(running * (1 - share) + flatten(fresh) * share, running.dtype());
            if (args.call().has(Effect) && context().evaluating())
                assign(running, updated);
            else if (!args.call().has(Effect))
                results.emplace_back(updated);
        }
    }
    if (args.isOnnx())
        results.insert(results.end(), {flatten(batch.mean), flatten(batch.inverseDeviation)});
    return Datum::results(std::move(results));
}

Datum batchNorm(const Args& args)
{
    const Array input = args.input();
    requireFloating(input);
    if (input.isRanked() && input.dims() == Dims{0} && args.call().signature()->name == "batch_norm")
        return input;
    requireRank(input, "the input", 2, anyRank);
    if (args.isModule())
        requireEqual(input.dim(1), args.size("num_features"), "the input's and the module's channels");
    const bool isTuple = args.call().signature()->resultDType.has_value() || args.resultCount() > 1;
    if (args.flag("training") || (args.isModule() && !args.flag("track_running_stats"))) {
        const Datum results = batchNormInTraining(args, input);
        return isTuple ? results : results.items().front();
    }
    const Array output = withRunningStatistics(args, input);
    if (!isTuple)
        return output;
    const Array unsaved = Array::blank(input.dtype(), {0});
    Data results{output, unsaved, unsaved};
    addReserve(results, args);
    if (args.flag("functional"))
        results.insert(results.end(), {args["running_mean"], args["running_var"]});
    return Datum::results(std::move(results));
}

Refinement refineBatchNorm(const Call& call)
{
    const bool updates = call.argument("training") != nullptr && call.flag("training") != false
        && call.given("running_mean") && call.signature()->space != "onnx" && call.flag("functional") != true;
    return {.added = updates ? Effect : Plain};
}

Datum instanceNorm(const Args& args)
{
    const bool isUnbatched = args.isModule() && args.input().rank() == args.integer("rank") + 1;
    const Array input = isUnbatched ? unsqueeze(args.input(), 0) : args.input();
    requireRank(input, "the input", 3, anyRank);
    const bool usesOwn = args.isModule() ? !args.flag("track_running_stats") : args.flag("use_input_stats");
    if (usesOwn && args.given("running_mean") && context().evaluating())
        unsupported("instance norm that updates its statistics");
    const Array result = usesOwn
        ? withChannelAffine(standardize(input, axesFrom(input, 2), args.tensor("eps")).output, args, input)
        : withRunningStatistics(args, input);
    return isUnbatched ? select(result, 0, 0) : result;
}

Refinement refineInstanceNorm(const Call& call)
{
    return {.added = call.given("running_mean") && call.flag("use_input_stats") != false ? Effect : Plain};
}

Datum groupNorm(const Args& args)
{
    const Array input = args.input();
    requireRank(input, "the input", 2, anyRank);
    const Array grouped = unflatten(input, 1, {args.size("num_groups"), -1});
    const Normalized groups = standardize(grouped, axesFrom(grouped, 2), args.tensor("eps"));
    if (args.flag("per_group")) {
        const Array scaled = withChannelAffine(groups.output, args, grouped);
        return reshape(scaled, input.dims());
    }
    const Array output = withChannelAffine(reshape(groups.output, input.dims()), args, input);
    if (!args.call().signature()->resultDType)
        return output;
    const auto saved = [&](const Array& figure) { return cast(flatten(figure, 1), input.dtype()); };
    return Datum::results({output, saved(groups.mean), saved(groups.inverseDeviation)});
}

Ints normalizedAxes(const Args& args, const Array& input)
{
    if (args.given("axis"))
        return axesFrom(input, input.axis(args.integer("axis")));
    const Dims shape = args.sizes("normalized_shape");
    const int first = input.rank() - static_cast<int>(shape.size());
    for (int i = 0; i < std::ssize(shape); ++i) {
        if (first < 0 || differ(shape[i], input.dim(first + i)))
            shapeFault(fmt::format("the shape {} does not end in {}", toString(input.dims()), toString(shape)));
    }
    return axesFrom(input, first);
}

Array withAffine(Array normalized, const Args& args, const Array& input, const Ints& axes)
{
    const Dims dims(input.dims().end() - std::ssize(axes), input.dims().end());
    const auto fitted = [&](const Array& parameter) {
        // A kernel for half-precision inputs takes f32 parameters too.
        if (args.isOnnx() || widened(input.withoutCells()).dtype() != parameter.dtype())
            requireSameDType(input, parameter);
        return expand(parameter, args.isOnnx() ? input.dims() : dims);
    };
    if (const auto weight = affine(args, "weight", dims))
        normalized = normalized * fitted(*weight);
    if (const auto bias = args.call().is("layer_norm") || !args.isModule() ? affine(args, "bias", dims) : std::nullopt)
        normalized = normalized + fitted(*bias);
    return cast(normalized, input.dtype());
}

Data layerNorm(const Args& args, const Array& input)
{
    const Ints axes = normalizedAxes(args, input);
    const Normalized layer = standardize(input, axes, args.tensor("eps"));
    const DType saved = args.isOnnx() ? args.dtype("stash_type", DType::F32) : layer.mean.dtype();
    return {withAffine(layer.output, args, input, axes), cast(layer.mean, saved), cast(layer.inverseDeviation, saved)};
}

Datum layerNormRule(const Args& args)
{
    Data results = layerNorm(args, args.input());
    return args.isOnnx() || args.call().signature()->resultDType ? Datum::results(std::move(results)) : results.front();
}

Data rmsNorm(const Args& args, const Array& input)
{
    const Ints axes = normalizedAxes(args, input);
    const Array wide = widened(input);
    const Array eps =
        args.given("eps") ? args.tensor("eps") : epsilonOf(input.dtype() == DType::F64 ? DType::F64 : DType::F32);
    const Array inverse = 1 / sqrt(mean(wide * wide, axes, true) + eps);
    const Array output = wide * inverse;
    if (!args.isOnnx() && args.given("weight"))
        return {cast(output * expand(args.tensor("weight"), input.dims()), input.dtype()), inverse};
    return {withAffine(output, args, input, axes), inverse};
}

Datum skipLayerNorm(const Args& args)
{
    Array total = args.input() + args.tensor("skip");
    if (args.given("skip_bias"))
        total = total + args.tensor("skip_bias");
    Data results = args.flag("simplified") ? rmsNorm(args, total) : layerNorm(args, total);
    results.resize(3, results.back());
    results.emplace_back(total);
    return Datum::results(std::move(results));
}

Datum localResponseNorm(const Args& args)
{
    const Array input = args.input();
    const Dim size = args.size("size");
    const Dim before = args.isOnnx() ? floorDivide(size - 1, 2) : floorDivide(size, 2);
    const Window window{{size}, {1}, {1}, {before}, {size - 1 - before}};
    const Array energy = moveAxis(mean(windowsOf(moveAxis(input * input, 1, -1), window, 0), {-1}, false), -1, 1);
    return input / mapCells(cell::power, energy * args.number("alpha") + args.number("k"), args.number("beta"));
}

Datum softmaxRule(const Args& args)
{
    const Array given = args.input();
    Array input = cast(given, args.flag("half_to_float") ? DType::F32 : args.dtype("dtype", given.dtype()));
    requireFloating(input);
    const int rank = input.rank();
    // With no dimension given, PyTorch falls back on a guess from the rank.
    int axis = args.given("dim") ? input.axis(args.integer("dim")) : (rank <= 1 || rank == 3 ? 0 : 1);
    if (args.flag("flattens") && rank > 0)
        input = flatten(input, axis);
    Array result;
    if (args.call().is("hardmax"))
        result =
            cast(equal(along(iota(input.dim(axis)), axis, input.rank()), argExtreme(input, axis, true)), input.dtype());
    else if (args.call().is("log_softmax"))
        result = logSoftmax(input, axis);
    else
        result = softmax(args.flag("negates") ? 0 - input : input, axis);
    if (args.flag("safe"))
        result = where(equal(amax(input, {axis}, true), -infinity), 0, result);
    return args.flag("flattens") ? reshape(result, given.dims()) : result;
}

void enterSoftmax(Table& table)
{
    const auto add = [&](std::string_view name, std::string_view module, std::string_view more) {
        table.add(name, Family::Normalization, Plain,
                  fmt::format("{0}.int|special_{0}(self, dim, dtype=None); _{0}(self, dim, half_to_float);"
                              "F:{0}(input, dim=None, _stacklevel=3, dtype=None); nn:{1}(self / dim=None);"
                              "onnx13:{1}(self / axis>dim=-1); onnx1:{1}(self / axis>dim=1, !flattens=True); {2}",
                              name, module, more),
                  softmaxRule);
    };
    add("softmax", "Softmax", "_safe_softmax(self, dim, dtype=None, !safe=True)");
    add("log_softmax", "LogSoftmax", "");
    table.add("softmin", Family::Normalization, Plain,
              "F:softmin(input, dim=None, _stacklevel=3, dtype=None, !negates=True); nn:Softmin(self / dim=None, "
              "!negates=True)",
              softmaxRule);
    table.add("hardmax", Family::Normalization, Plain,
              "onnx13:Hardmax(self / axis>dim=-1); onnx1:Hardmax(self / axis>dim=1, !flattens=True)", softmaxRule);
}

} // namespace

void enterNormalizations(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule, Refine refine = nullptr) {
        return table.add(name, Family::Normalization, Plain, signatures, rule, refine);
    };
    enterSoftmax(table);
    add("batch_norm",
        "batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps, cudnn_enabled);"
        "F:batch_norm(input, running_mean, running_var, weight=None, bias=None, training=False, momentum=0.1, "
        "eps=1e-5);"
        "nn:BatchNorm1d|nn:BatchNorm2d|nn:BatchNorm3d|nn:SyncBatchNorm(self / num_features, eps=1e-5, momentum=0.1,"
        "    affine=True, track_running_stats=True, bias>has_bias=True, !training=False);"
        "onnx:BatchNormalization(self, weight, bias, running_mean, running_var / epsilon>eps=1e-5, momentum=0.9,"
        "    training_mode>training=0, spatial=1, is_test=1);"
        "native_batch_norm|_native_batch_norm_legit(input, weight, bias, running_mean, running_var, training, "
        "momentum, eps) -> ?;"
        "_batch_norm_with_update(input, weight, bias, running_mean, running_var, momentum, eps, !training=True, "
        "!reserves=True) -> ?;"
        "_batch_norm_with_update_functional(input, weight, bias, running_mean, running_var, momentum, eps, "
        "!training=True, !reserves=True, !functional=True) -> ?;"
        "_batch_norm_no_update(input, weight, bias, running_mean, running_var, momentum, eps, !training=False, "
        "!reserves=True) -> ?;"
        "cudnn_batch_norm(input, weight, bias, running_mean, running_var, training, "
        "exponential_average_factor>momentum, epsilon>eps, !reserves=True) -> ?;"
        "_native_batch_norm_legit.no_stats(input, weight, bias, training, momentum, eps) -> ?;"
        "_native_batch_norm_legit_no_training(input, weight, bias, running_mean, running_var, momentum, eps, "
        "!training=False) -> ?;"
        "_native_batch_norm_legit_functional(input, weight, bias, running_mean, running_var, training, momentum, eps, "
        "!functional=True) -> ?",
        batchNorm, refineBatchNorm);
    add("instance_norm",
        "instance_norm(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, cudnn_enabled);"
        "F:instance_norm(input, running_mean=None, running_var=None, weight=None, bias=None, use_input_stats=True, "
        "momentum=0.1, eps=1e-5);"
        "onnx:InstanceNormalization(self~, weight~, bias~ / epsilon>eps=1e-5, !use_input_stats=True)",
        instanceNorm, refineInstanceNorm);
    for (const int rank : {1, 2, 3}) {
        add("instance_norm",
            fmt::format("nn:InstanceNorm{0}d(self / num_features, eps=1e-5, momentum=0.1, affine=False,"
                        "track_running_stats=False, bias>has_bias=True, !rank={0})",
                        rank),
            instanceNorm);
    }
    add("group_norm",
        "group_norm(input, num_groups, weight=None, bias=None, eps=1e-5, cudnn_enabled=True);"
        "native_group_norm(input, weight, bias, N, C, HxW, group>num_groups, eps) -> ?;"
        "nn:GroupNorm(self / num_groups, num_channels, eps=1e-5, affine=True, bias>has_bias=True);"
        "onnx21:GroupNormalization(self~, weight~, bias~ / num_groups, epsilon>eps=1e-5, stash_type=1);"
        "onnx18:GroupNormalization(self~, weight~, bias~ / num_groups, epsilon>eps=1e-5, !per_group=True)",
        groupNorm);
    add("layer_norm",
        "layer_norm(input, normalized_shape, weight=None, bias=None, eps=1e-5, cudnn_enable=True);"
        "native_layer_norm(input, normalized_shape, weight, bias, eps) -> ?;"
        "nn:LayerNorm(self / normalized_shape, eps=1e-5, elementwise_affine>affine=True, bias>has_bias=True);"
        "onnx:LayerNormalization(self, weight, bias=None / axis=-1, epsilon>eps=1e-5, stash_type=1)",
        layerNormRule);
    add("rms_norm",
        "rms_norm(input, normalized_shape, weight=None, eps=None); _fused_rms_norm(input, normalized_shape, weight, "
        "eps) -> ?;"
        "nn:RMSNorm(self / normalized_shape, eps=None, elementwise_affine>affine=True);"
        "onnx:RMSNormalization|onnx:SimplifiedLayerNormalization(self, weight / axis=-1, epsilon>eps=1e-5, "
        "stash_type=1)",
        [](const Args& args) {
            Data results = rmsNorm(args, args.input());
            return args.isOnnx() || args.call().signature()->resultDType ? Datum::results(std::move(results))
                                                                         : results.front();
        });
    add("skip_layer_norm",
        "onnx:com.microsoft::SkipLayerNormalization(self~, skip~, weight~, bias~=None, skip_bias~=None / "
        "epsilon>eps=1e-12, !axis=-1);"
        "onnx:com.microsoft::SkipSimplifiedLayerNormalization(self~, skip~, weight~, skip_bias~=None / "
        "epsilon>eps=1e-12, !axis=-1, !simplified=True)",
        skipLayerNorm);
    add("local_response_norm",
        "F:local_response_norm(input, size, alpha=1e-4, beta=0.75, k=1); nn:LocalResponseNorm(self / size, alpha=1e-4, "
        "beta=0.75, k=1);"
        "onnx:LRN(self / size, alpha=1e-4, beta=0.75, bias>k=1)",
        localResponseNorm);
    add("mean_variance_norm", "onnx:MeanVarianceNormalization(self / axes=None)", [](const Args& args) -> Datum {
        const Ints axes = args.given("axes") ? args.integers("axes") : Ints{0, 2, 3};
        return cast(standardize(args.input(), axes, 1e-18).output, args.input().dtype());
    });
}

} // namespace fuselens::ops
