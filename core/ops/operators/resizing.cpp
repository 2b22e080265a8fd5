// Interpolation: resizing, and sampling on a grid.
#include "core/ops/array/checked.h"
#include "core/ops/open_settings.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// How the cells of one axis are found from those of another length.
struct Resampling {
    std::string_view mode;                       ///< "nearest", "linear" or "cubic"
    std::string_view coordinates = "half_pixel"; ///< By ONNX's names.
    std::string_view rounding = "floor";
    double cubic = -0.75;
    bool excludesOutside = false;
    bool singlePrecision = false; ///< PyTorch finds the nearest cell in f32, which decides exact ties.
};

double cubicWeight(double distance, double a)
{
    const double x = std::abs(distance);
    if (x <= 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : 0;
}

double sourceOf(double position, double from, double to, double scale, const Resampling& how)
{
    const std::string_view mode = how.coordinates;
    if (how.singlePrecision)
        return (static_cast<float>(position) + (mode == "asymmetric" ? 0.0F : 0.5F)) * static_cast<float>(1 / scale);
    if (mode == "asymmetric")
        return position / scale;
    if (mode == "align_corners")
        return to > 1 ? position * (from - 1) / (to - 1) : 0;
    if (mode == "tf_half_pixel_for_nn")
        return (position + 0.5) / scale;
    const double centred = (position + 0.5) / scale - 0.5;
    if (mode == "half_pixel_symmetric")
        return centred + from / 2 * (1 - to / (from * scale));
    if (mode != "half_pixel" && mode != "pytorch_half_pixel")
        unsupported(fmt::format("the coordinate mode '{}'", mode));
    return mode == "half_pixel" || to > 1 ? centred : 0;
}

double nearestTo(double source, std::string_view rounding)
{
    if (rounding == "floor" || rounding == "ceil")
        return rounding == "floor" ? std::floor(source) : std::ceil(source);
    return rounding == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
}

Array resampled(const Array& input, int axis, std::int64_t length, double scale, const Resampling& how)
{
    const auto extent = static_cast<double>(input.dim(axis).number());
    const Array sources = mapReals(cast(iota(length), DType::F64), [&](double position) {
        return sourceOf(position, extent, static_cast<double>(length), scale, how);
    });
    const auto cellsAt = [&](const Array& places) {
        return take(input, alongAxis(input, axis, cast(minimum(maximum(places, 0), extent - 1), DType::I64)));
    };
    if (how.mode == "nearest")
        return cellsAt(mapReals(sources, [&](double source) { return nearestTo(source, how.rounding); }));
    const int reach = how.mode == "cubic" ? 2 : 1;
    Array total = 0.0;
    Array weightTotal = 0.0;
    for (int tap = 1 - reach; tap <= reach; ++tap) {
        const Array places = mapReals(sources, [&](double source) { return std::floor(source) + tap; });
        Array weights = mapReals(sources - places, [&](double distance) {
            return reach == 2 ? cubicWeight(distance, how.cubic) : 1 - std::abs(distance);
        });
        if (how.excludesOutside)
            weights = where((places >= 0) & (places < extent), weights, 0);
        total = total + cellsAt(places) * along(weights, axis, input.rank());
        weightTotal = weightTotal + weights;
    }
    return total / along(weightTotal, axis, input.rank());
}

/// Each axis has a size, a scale, or both. Without a scale it is the ratio of the lengths.
Array resized(const Array& input, const Ints& axes, Dims sizes, const Reals& scales, const Resampling& how)
{
    requireEqual(std::ssize(axes), sizes.empty() ? std::ssize(scales) : std::ssize(sizes),
                 "the numbers of dimensions and of sizes");
    Dims dims = input.dims();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        Dim& dim = itemAt(dims, input.axis(axes[i]), "dimension");
        if (!sizes.empty())
            dim = sizes[i];
        else if (scales[i] == std::floor(scales[i]))
            dim = dim * truncated(scales[i]);
        else
            dim = dim.isNumber() ? Dim(truncated(static_cast<double>(dim.code()) * scales[i])) : Dim();
    }
    countFlops(how.mode == "nearest" ? 0 : product(dims) * 4 * std::ssize(axes));
    if (!context().evaluating())
        return Array::typed(input.dtype(), dims);
    Array result = input;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const int axis = input.axis(axes[i]);
        const double scale = i < scales.size()
            ? scales[i]
            : static_cast<double>(dims[axis].number()) / static_cast<double>(input.dim(axis).number());
        if (dims[axis] != input.dim(axis) || scale != 1)
            result = resampled(result, axis, dims[axis].number(), scale, how);
    }
    return cast(isInteger(input.dtype()) && how.mode != "nearest" ? rounded(result) : result, input.dtype());
}

Datum interpolate(const Args& args)
{
    const Array input = args.input();
    requireRank(input, "the input", 3, 5);
    const Ints axes = axesFrom(input, 2);
    const std::string_view mode = args.text("mode");
    if ((mode == "area" || args.flag("antialias")) && context().evaluating())
        unsupported("interpolation by area or with antialiasing");
    Resampling how{mode.starts_with("nearest") ? "nearest" : (mode == "bicubic" ? "cubic" : "linear")};
    how.singlePrecision = how.mode == "nearest";
    if (how.mode != "nearest")
        requireShown(args, "align_corners");
    const auto isSet = [&](const char* name) { return !isOpen(args, name) && args.flag(name); };
    how.coordinates = mode == "nearest" ? "asymmetric" : (isSet("align_corners") ? "align_corners" : "half_pixel");
    Dims sizes = args.given("size") ? args.sizes("size") : Dims();
    Reals scales = args.given("scale_factor") ? args["scale_factor"].numbers() : Reals();
    for (const char* name : {"scales_d", "scales_h", "scales_w"}) {
        if (args.given(name))
            scales.push_back(args.number(name));
    }
    if (sizes.size() == 1)
        sizes.resize(axes.size(), sizes.front());
    if (scales.size() == 1)
        scales.resize(axes.size(), scales.front());
    for (std::size_t i = 0; context().evaluating() && i < std::min(scales.size(), axes.size()); ++i) {
        if (const double length = static_cast<double>(input.dim(axes[i]).number()) * scales[i];
            length != std::floor(length))
            requireShown(args, "recompute_scale_factor");
    }
    if (!isSet("recompute_scale_factor"))
        return resized(input, axes, sizes, scales, how);
    for (std::size_t i = 0; i < std::min(scales.size(), axes.size()); ++i)
        sizes.emplace_back(truncated(static_cast<double>(input.dim(axes[i]).number()) * scales[i]));
    return resized(input, axes, sizes, {}, how);
}

Datum resize(const Args& args)
{
    const Array input = args.input();
    const Resampling how{args.text("mode") == "bilinear" ? "linear" : args.text("mode"), args.text("coordinates"),
                         args.text("nearest_mode"), args.number("cubic_coeff_a"), args.flag("exclude_outside")};
    const std::string_view policy = args.text("keep_aspect_ratio_policy");
    if ((!policy.empty() && policy != "stretch") || (args.flag("antialias") && context().evaluating()))
        unsupported("resizing with antialiasing or a kept aspect ratio");
    const Dims sizes = args.given("sizes") ? args.sizes("sizes") : Dims();
    const Reals scales = sizes.empty() ? args["scales"].numbers() : Reals();
    // ONNX's reference and its runtimes disagree where the scaled length is not whole.
    const Ints axes = args.given("axes") ? args.integers("axes") : axesFrom(input);
    for (std::size_t i = 0;
         context().evaluating() && how.coordinates == "align_corners" && i < std::min(scales.size(), axes.size());
         ++i) {
        if (const double length = static_cast<double>(input.dim(axes[i]).number()) * scales[i];
            length != std::floor(length))
            unsupported("aligned corners with a fractional length");
    }
    return resized(input, axes, sizes, scales, how);
}

/// Brings a coordinate within an extent, by "border" or "reflection".
double confined(double x, double extent, std::string_view padding, bool aligned)
{
    const double span = aligned ? extent - 1 : extent;
    if (padding == "reflection" && span > 0) {
        const double edge = aligned ? 0 : -0.5;
        x = edge + span - std::abs(std::fmod(std::abs(x - edge), 2 * span) - span);
    }
    return padding == "zeros" ? x : std::clamp(x, 0.0, extent - 1);
}

Datum gridSample(const Args& args)
{
    const Array input = args.input();
    const Array grid = args.tensor("grid");
    if (input.rank() != 4)
        unsupported("sampling in other than two dimensions");
    requireRank(grid, "the grid", 4, 4);
    if (!context().evaluating())
        return Array::typed(input.dtype(), {input.dim(0), input.dim(1), grid.dim(1), grid.dim(2)});
    const auto named = [&](const char* name, std::array<std::string_view, 3> byCode) {
        return args[name].isText() ? args.text(name) : itemAt(byCode, args.integer(name), name);
    };
    const std::string_view mode = named("mode", {"bilinear", "nearest", "bicubic"});
    const std::string_view padding = named("padding_mode", {"zeros", "border", "reflection"});
    const bool aligned = args.flag("align_corners");
    const int reach = mode.ends_with("cubic") ? 2 : 1;
    // For each axis, the indices and the weights of its taps.
    std::array<std::vector<std::pair<Array, Array>>, 2> taps;
    for (const int which : {0, 1}) {
        const auto extent = static_cast<double>(input.dim(3 - which).number());
        const Array sources = mapReals(cast(select(grid, -1, which), DType::F64), [&](double x) {
            const double source = aligned ? (x + 1) / 2 * (extent - 1) : ((x + 1) * extent - 1) / 2;
            const double kept = reach == 2 ? source : confined(source, extent, padding, aligned);
            return mode == "nearest" ? std::nearbyint(kept) : kept;
        });
        for (int tap = 1 - reach; tap <= reach; ++tap) {
            const Array places = mapReals(sources, [&](double source) { return std::floor(source) + tap; });
            const Array weights = mapReals(sources - places, [&](double distance) {
                return reach == 2 ? cubicWeight(distance, -0.75) : 1 - std::abs(distance);
            });
            const Array kept =
                mapReals(places, [&](double place) { return confined(place, extent, padding, aligned); });
            const Array inside = (kept >= 0) & (kept < extent);
            taps[which].emplace_back(cast(where(inside, kept, 0), DType::I64), where(inside, weights, 0));
        }
    }
    Array total = 0.0;
    for (const auto& [columns, across] : taps[0]) {
        for (const auto& [rows, down] : taps[1])
            total = total
                + take(input, {along(iota(input.dim(0)), 0, 3), std::nullopt, rows, columns})
                    * unsqueeze(across * down, -1);
    }
    return copyOf(cast(moveAxis(total, -1, 1), input.dtype()));
}

} // namespace

void enterResizing(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule) {
        table.add(name, Family::Pooling, Plain, signatures, rule);
    };
    add("interpolate",
        "F:interpolate|F:upsample(input, size=None, scale_factor=None, mode='nearest', align_corners=None, "
        "recompute_scale_factor=None, antialias=False);"
        "nn:Upsample(self / size=None, scale_factor=None, mode='nearest', align_corners='?', "
        "recompute_scale_factor='?');"
        "nn:UpsamplingNearest2d(self / size=None, scale_factor=None, mode='nearest');"
        "nn:UpsamplingBilinear2d(self / size=None, scale_factor=None, mode='bilinear', !align_corners=True)",
        interpolate);
    const auto addKernel = [&](std::string_view name, std::string_view mode) {
        const char* scales = name.ends_with("1d")
            ? "scales>scales_w=None"
            : (name.ends_with("2d") ? "scales_h=None, scales_w=None" : "scales_d=None, scales_h=None, scales_w=None");
        add("interpolate",
            fmt::format("{0}.vec(input, output_size>size, {1}scale_factors>scale_factor, !mode='{2}');"
                        "{0}(self, output_size>size, {1}{3}, !mode='{2}')",
                        name, mode.starts_with("nearest") ? "" : "align_corners, ", mode, scales),
            interpolate);
    };
    for (const int rank : {1, 2, 3}) {
        addKernel(fmt::format("upsample_nearest{}d", rank), "nearest");
        addKernel(fmt::format("_upsample_nearest_exact{}d", rank), "nearest-exact");
    }
    addKernel("upsample_linear1d", "linear");
    addKernel("upsample_bilinear2d", "bilinear");
    addKernel("upsample_trilinear3d", "trilinear");
    addKernel("upsample_bicubic2d", "bicubic");
    const std::string legacy = "mode='nearest', !coordinates='asymmetric', !nearest_mode='floor', !cubic_coeff_a=0)";
    add("interpolate",
        "onnx11:Resize(self, roi=None, scales=None, sizes=None / mode='nearest', "
        "coordinate_transformation_mode>coordinates='half_pixel',"
        "    nearest_mode='round_prefer_floor', cubic_coeff_a=-0.75, exclude_outside=0, extrapolation_value=0, "
        "antialias=0, axes=None,"
        "    keep_aspect_ratio_policy=None);"
        "onnx10:Resize|onnx9:Upsample(self, scales / "
            + legacy + "; onnx7:Upsample(self / scales, " + legacy,
        resize);
    add("grid_sample",
        "grid_sampler|grid_sampler_2d(input, grid, interpolation_mode>mode, padding_mode, align_corners);"
        "F:grid_sample(input, grid, mode='bilinear', padding_mode='zeros', align_corners=None);"
        "onnx:GridSample(self, grid / mode='bilinear', padding_mode='zeros', align_corners=0)",
        gridSample);
}

} // namespace fuselens::ops
