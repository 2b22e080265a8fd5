// Discrete Fourier transforms, whole and short-time.
#include "core/ops/array/checked.h"
#include "core/ops/array/complex.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"

#include <unsupported/Eigen/FFT>

#include <numbers>

namespace fuselens::ops {

namespace {

/// A real signal's spectrum is symmetric, so half of it may stand for the whole.
enum class Half : std::uint8_t { Neither, Result, Input };
/// In the order of ATen's codes.
enum class Scaling : std::uint8_t { None, ByRoot, ByLength };

struct Transform {
    Ints axes;
    Dims lengths; ///< Of the whole signal along each axis. The input is cut, or padded with zeros, to fit.
    bool inverse = false;
    Half half = Half::Neither; ///< Along the last of the axes.
    Scaling scaling = Scaling::None;
};

Dim halved(Dim length)
{
    return floorDivide(length, 2) + 1;
}

Array withLength(const Array& array, std::int64_t axis, Dim length)
{
    Dims after(array.dims().size(), 0);
    after[array.axis(axis)] = length - array.dim(axis);
    return padded(array, Dims(after.size(), 0), after, 0);
}

/// Unscaled, in double precision.
Array transformedAlong(const Array& array, std::int64_t axis, bool inverse)
{
    const Array rows = moveAxis(array, axis, -1);
    const std::int64_t length = rows.dim(-1).number();
    if (length == 1)
        return array;
    const Array result = Array::blank(DType::C128, rows.dims());
    const Complexes signal = complexesOf(rows);
    Eigen::FFT<double> fft({}, Eigen::FFT<double>::Unscaled);
    for (std::int64_t start = 0; start < std::ssize(signal); start += length) {
        context().progress.check();
        if (inverse)
            fft.inv(result.data<Complex>() + start, signal.data() + start, length);
        else
            fft.fwd(result.data<Complex>() + start, signal.data() + start, length);
    }
    return moveAxis(result, -1, axis);
}

/// The usual estimate for a fast transform: 5 n log2 n, and half that for a real signal.
void countTransform(const Dims& whole, const Transform& how)
{
    const Dim count = product(whole);
    const Dim length = product(how.lengths);
    if (!count.isNumber() || !length.isNumber()) {
        countFlops({});
        return;
    }
    countFlops(std::llround((how.half == Half::Neither ? 5 : 2.5) * static_cast<double>(count.code())
                            * std::log2(static_cast<double>(length.code()))));
}

Array transformed(const Array& input, const Transform& how)
{
    reducedDims(input, how.axes, true); // Faults on an axis that is given twice.
    if (how.half != Half::Neither && how.axes.empty())
        shapeFault("it must transform at least one dimension");
    if (how.half == Half::Result && isComplex(input.dtype()))
        dtypeFault("it takes a real tensor");
    Dims dims = input.dims();
    for (std::size_t i = 0; i < how.axes.size(); ++i) {
        if (how.lengths[i].isNumber() && how.lengths[i].code() < 1)
            shapeFault(fmt::format("a signal cannot have {} points", how.lengths[i].code()));
        itemAt(dims, input.axis(how.axes[i]), "dimension") = how.lengths[i];
    }
    countTransform(dims, how);
    if (how.half == Half::Result)
        dims[input.axis(how.axes.back())] = halved(how.lengths.back());
    const DType complex = complexOf(floating(input.dtype()));
    const DType dtype = how.half == Half::Input ? partOf(complex) : complex;
    if (!context().evaluating())
        return Array::typed(dtype, dims);

    Array result = cast(input, DType::C128);
    if (how.half == Half::Input) {
        // Each frequency but the first and the middle one also stands for its mirror image, with the same real part.
        const Array frequencies = iota(halved(how.lengths.back()));
        const Array weights = where((frequencies > 0) & (frequencies * 2 < how.lengths.back().code()), 2.0, 1.0);
        result = withLength(result, how.axes.back(), frequencies.count())
            * along(weights, input.axis(how.axes.back()), input.rank());
    }
    for (std::size_t i = 0; i < how.axes.size(); ++i)
        result = transformedAlong(withLength(result, how.axes[i], how.lengths[i]), how.axes[i], how.inverse);
    if (how.half == Half::Result)
        result = narrow(result, how.axes.back(), 0, halved(how.lengths.back()));
    const auto points = static_cast<double>(product(how.lengths).number());
    if (how.scaling != Scaling::None)
        result = result / (how.scaling == Scaling::ByRoot ? std::sqrt(points) : points);
    return copyOf(cast(result, dtype));
}

Dims extentsAlong(const Array& input, const Ints& axes)
{
    Dims extents;
    for (const std::int64_t axis : axes)
        extents.push_back(input.dim(axis));
    return extents;
}

/// ATen's three kernels, to which all of torch.fft comes down.
Datum kernel(const Args& args)
{
    const Array input = args.input();
    Transform how{args.integers("dim"), extentsAlong(input, args.integers("dim")), !args.flag("forward")};
    how.scaling = itemAt(std::array{Scaling::None, Scaling::ByRoot, Scaling::ByLength}, args.integer("normalization"),
                         "normalization");
    if (args.flag("onesided"))
        how.half = Half::Result;
    if (args.given("last_dim_size")) {
        how.half = Half::Input;
        itemAt(how.lengths, std::ssize(how.lengths) - 1, "dimension") = args.size("last_dim_size");
    }
    return transformed(input, how);
}

Scaling scalingNamed(std::string_view norm, bool inverse)
{
    if (norm == "ortho")
        return Scaling::ByRoot;
    if (!norm.empty() && norm != "backward" && norm != "forward")
        conventionFault(fmt::format("'{}' is no normalization", norm));
    return (norm == "forward") != inverse ? Scaling::ByLength : Scaling::None;
}

/// The functions of torch.fft. "rank" is how many axes they take by default, where that is not all.
Datum library(const Args& args)
{
    const Array input = args.input();
    const std::string_view name = args.call().name();
    const Dims sizes = args.given("s") ? args.sizes("s") : Dims();
    Transform how{.axes = {}, .lengths = {}, .inverse = name.starts_with('i')};
    if (args.given("dim")) {
        how.axes = args.integers("dim");
    } else {
        const std::int64_t count =
            args.given("rank") ? args.integer("rank") : (args.given("s") ? std::ssize(sizes) : input.rank());
        for (std::int64_t axis = -count; axis < 0; ++axis)
            how.axes.push_back(axis);
    }
    if (name == "rfft" || name == "ihfft")
        how.half = Half::Result;
    else if (name == "irfft" || name == "hfft")
        how.half = Half::Input;
    how.scaling = scalingNamed(args.text("norm"), how.inverse);
    how.lengths = extentsAlong(input, how.axes);
    if (how.half == Half::Input && !how.lengths.empty())
        how.lengths.back() = (how.lengths.back() - 1) * 2;
    if (args.given("s"))
        requireEqual(std::ssize(sizes), std::ssize(how.axes), "the numbers of sizes and of dimensions");
    for (std::size_t i = 0; i < sizes.size(); ++i)
        how.lengths[i] = sizes[i].is(-1) ? how.lengths[i] : sizes[i];
    return transformed(input, how);
}

Datum shifted(const Args& args)
{
    Array result = args.input();
    for (const std::int64_t axis : args.given("dim") ? args.integers("dim") : axesFrom(result)) {
        const Dim extent = result.dim(axis);
        const Dim cut = args.call().is("fftshift") ? ceilDivide(extent, 2) : floorDivide(extent, 2);
        if (result.hasCells())
            result = concatenate({slice(result, axis, cut, {}), slice(result, axis, {}, cut)}, axis);
    }
    return result;
}

Datum frequencies(const Args& args)
{
    const Dim count = args.size("n");
    const Array steps = iota(args.flag("onesided") ? halved(count) : count);
    const Array wrapped = args.flag("onesided") ? steps : where(steps * 2 < count.code(), steps, steps - count.code());
    return cast(cast(wrapped, DType::F64) / (args.tensor("d") * count.code()), args.dtype("dtype", DType::F32));
}

/// The last axis becomes two: the frames, and the points of each.
Array framesOf(const Array& signal, Dim length, std::int64_t hop)
{
    if (hop < 1)
        shapeFault(fmt::format("frames cannot be {} apart", hop));
    return windowsOf(signal, {{length}, {hop}, {1}, {0}, {0}}, 0);
}

std::int64_t hopOf(const Args& args)
{
    return args.given("hop_length") ? args.integer("hop_length") : args.integer("n_fft") / 4;
}

/// Centred within a frame.
Array windowOf(const Args& args)
{
    const Dim frame = args.size("n_fft");
    const Dim length = args.optionalSize("win_length").value_or(frame);
    const Array window = args.given("window") ? args.tensor("window") : full({length}, 1, partOf(args.input().dtype()));
    if (!window.isRanked())
        return Array::typed(window.dtype(), {frame});
    requireRank(window, "the window", 1, 1);
    requireEqual(window.dim(0), length, "the window's extent and win_length");
    const Dim before = floorDivide(frame - length, 2);
    return padded(window, {before}, {frame - length - before}, 0);
}

Datum shortTime(const Args& args)
{
    Array signal = args.input();
    requireRank(signal, "the input", 1, 2);
    if (args.flag("align_to_window"))
        unsupported("frames that are aligned to the window");
    const Dim length = args.size("n_fft");
    Dims margin(signal.dims().size(), 0);
    margin.back() = floorDivide(length, 2);
    if (args.flag("center"))
        signal = padBy(args.text("pad_mode"), signal, margin, margin, 0);
    const Array frames = framesOf(signal, length, hopOf(args)) * windowOf(args);
    if (frames.dtype() == DType::Unknown && !args.flag("onesided"))
        throw Undecided{};
    const auto flagOr = [&](const char* name, bool fallback) { return args.given(name) ? args.flag(name) : fallback; };
    const Half half = flagOr("onesided", !isComplex(frames.dtype())) ? Half::Result : Half::Neither;
    const Scaling scaling = args.flag("normalized") ? Scaling::ByRoot : Scaling::None;
    const Array spectrum = transpose(transformed(frames, {{-1}, {length}, false, half, scaling}), -1, -2);
    return flagOr("return_complex", isComplex(frames.dtype())) ? spectrum : asPairs(spectrum);
}

/// Undoes framesOf, adding where frames overlap.
Array overlapped(const Array& frames, std::int64_t hop)
{
    if (isComplex(frames.dtype()))
        return fromParts(overlapped(realPart(frames), hop), overlapped(imaginaryPart(frames), hop));
    Dims dims(frames.dims().begin(), frames.dims().end() - 1);
    dims.back() = (frames.dim(-2) - 1) * hop + frames.dim(-1);
    Array signal = Array::blank(frames.dtype(), dims, context().evaluating());
    if (signal.hasCells())
        put(signal, alongAxis(signal, -1, framesOf(iota(dims.back()), frames.dim(-1), hop)), frames, &cell::add);
    return signal;
}

Datum inverseShortTime(const Args& args)
{
    const Array spectrum = args.input();
    requireRank(spectrum, "the input", 2, 3);
    const std::int64_t length = args.integer("n_fft");
    const bool isHalf = args.given("onesided") ? args.flag("onesided") : spectrum.dim(-2).number() != length;
    requireEqual(spectrum.dim(-2), isHalf ? halved(length) : length, "the given and the needed numbers of frequencies");
    const Half half = args.flag("return_complex") ? Half::Neither : Half::Input;
    const Scaling scaling = args.flag("normalized") ? Scaling::ByRoot : Scaling::ByLength;
    const Array window = windowOf(args);
    const Array frames = transformed(transpose(spectrum, -1, -2), {{-1}, {length}, true, half, scaling}) * window;
    const Array signal =
        overlapped(frames, hopOf(args)) / overlapped(expand(window * window, {frames.dim(-2), length}), hopOf(args));
    const Dim margin = args.flag("center") ? length / 2 : 0;
    return withLength(narrow(signal, -1, margin, signal.dim(-1) - margin), -1,
                      args.optionalSize("length").value_or(signal.dim(-1) - margin * 2));
}

/// ONNX gives a signal a last axis: of one part if it is real, and of two if it is complex.
Array onnxSignal(const Array& input)
{
    requireRank(input, "the input", 2, anyRank);
    return input.dim(-1).number() == 1 ? select(input, -1, 0) : fromPairs(widened(input));
}

Datum onnxResult(const Array& result, const Array& input)
{
    if (result.dtype() == DType::Unknown)
        throw Undecided{};
    return cast(isComplex(result.dtype()) ? asPairs(result) : unsqueeze(result, -1), input.dtype());
}

Datum onnxTransform(const Args& args)
{
    const Array signal = onnxSignal(args.input());
    const int axis = args.input().axis(args.integer("axis"));
    const bool inverse = args.flag("inverse");
    const Half half = args.flag("onesided") ? (inverse ? Half::Input : Half::Result) : Half::Neither;
    const Dim length =
        args.optionalSize("dft_length").value_or(half == Half::Input ? (signal.dim(axis) - 1) * 2 : signal.dim(axis));
    return onnxResult(transformed(signal, {{axis}, {length}, inverse, half, scalingNamed("", inverse)}), args.input());
}

Datum onnxShortTime(const Args& args)
{
    const Array signal = args.input().rank() == 2 ? args.input() : onnxSignal(args.input());
    const Dim length = args.given("frame_length") ? args.size("frame_length") : args.tensor("window").dim(0);
    Array frames = framesOf(signal, length, args.integer("frame_step"));
    if (args.given("window"))
        frames = frames * args.tensor("window");
    const Array spectrum = transformed(frames, {{-1}, {length}});
    return onnxResult(args.flag("onesided") ? narrow(spectrum, -1, 0, halved(length)) : spectrum, args.input());
}

Datum torchWindow(const Args& args)
{
    const Dim length = args.size("window_length");
    const Array angles =
        cast(iota(length), DType::F64) * (2 * std::numbers::pi) / (args.flag("periodic") ? length : length - 1).code();
    const Array weights = mapReals(
        angles, [alpha = args.number("alpha"), beta = args.number("beta"), gamma = args.number("gamma")](double angle) {
            return alpha - beta * std::cos(angle) + gamma * std::cos(2 * angle);
        });
    return cast(length.is(1) ? full({1}, 1, DType::F64) : weights, args.dtype("dtype", DType::F32));
}

} // namespace

void enterFourier(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule) {
        return table.add(name, Family::Matrix, Plain, signatures, rule);
    };
    for (const char* name : {"fft", "ifft", "rfft", "irfft", "hfft", "ihfft"}) {
        add(name,
            fmt::format("fft_{0}(self, n>s=None, dim=-1, norm=None) -> ?;"
                        "fft_{0}2(self, s=None, dim=None, norm=None, !rank=2) -> ?;"
                        "fft_{0}n(self, s=None, dim=None, norm=None) -> ?",
                        name),
            library);
    }
    add("fft", "_fft_c2c(self, dim, normalization, forward) -> ?", kernel)
        .also("onnx20:DFT(self, dft_length=None, axis=-2 / inverse=0, onesided=0);"
              "onnx17:DFT(self, dft_length=None / axis=1, inverse=0, onesided=0)",
              onnxTransform);
    add("rfft", "_fft_r2c(self, dim, normalization, onesided, !forward=True) -> ?", kernel);
    add("irfft", "_fft_c2r(self, dim, normalization, last_dim_size, !forward=False) -> ?", kernel);

    const std::string frames = "(self, n_fft, hop_length=None, win_length=None, window=None, ";
    const std::string rest = "normalized=False, onesided=None, return_complex=None, align_to_window=None) -> ?;";
    add("stft", "stft.center" + frames + "center=True, pad_mode:S='reflect', " + rest + "stft.default" + frames + rest,
        shortTime)
        .also("onnx:STFT(self, frame_step, window=None, frame_length=None / onesided=1)", onnxShortTime);
    add("istft",
        "istft" + frames + "center=True, normalized=False, onesided=None, length=None, return_complex=False) -> ?",
        inverseShortTime);

    table.add("fftshift", Family::Layout, Plain, "fft_fftshift(self, dim=None)", shifted);
    table.add("ifftshift", Family::Layout, Plain, "fft_ifftshift(self, dim=None)", shifted);
    table.add("fftfreq", Family::Creation, Plain,
              "fft_fftfreq(n, d=1.0, options); fft_rfftfreq(n, d=1.0, options, !onesided=True)", frequencies);
    table.add("cosine_window", Family::Creation, Plain,
              "hann_window(window_length, periodic:B=True, options, !alpha=0.5, !beta=0.5, !gamma=0);"
              "hamming_window(window_length, periodic:B=True, alpha:N=0.54, beta:N=0.46, options, !gamma=0);"
              "blackman_window(window_length, periodic:B=True, options, !alpha=0.42, !beta=0.5, !gamma=0.08)",
              torchWindow);
}

} // namespace fuselens::ops
