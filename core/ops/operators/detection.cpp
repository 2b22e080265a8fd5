// What object detectors need: non-maximum suppression, and pooling over regions of interest.
#include "core/ops/array/checked.h"
#include "core/ops/operators/rules.h"

#include <array>

namespace fuselens::ops {

namespace {

/// The low and the high corner.
using Box = std::array<double, 4>;

std::vector<Box> boxesOf(const Array& array)
{
    const Reals corners = array.reals();
    std::vector<Box> boxes(corners.size() / 4);
    for (std::size_t i = 0; i < corners.size(); ++i)
        boxes[i / 4][i % 4] = corners[i];
    return boxes;
}

double intersectionOverUnion(const Box& a, const Box& b)
{
    const auto overlap = [&](int axis) {
        return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0);
    };
    const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
    const double shared = overlap(0) * overlap(1);
    return shared / (area(a) + area(b) - shared);
}

/// Takes `candidates` in order, and keeps up to `most` that no kept one suppresses.
Ints survivors(const Ints& candidates, std::int64_t most,
               const std::function<bool(std::int64_t, std::int64_t)>& suppresses)
{
    Ints kept;
    for (std::size_t i = 0; i < candidates.size() && std::ssize(kept) < most; ++i) {
        context().progress.check();
        if (std::ranges::none_of(kept, [&](std::int64_t better) { return suppresses(better, candidates[i]); }))
            kept.push_back(candidates[i]);
    }
    return kept;
}

Datum suppress(const Args& args)
{
    const Array scores = args.tensor("scores");
    requireRank(args.input(), "the boxes", 2, 2);
    requireRank(scores, "the scores", 1, 1);
    requireEqual(args.input().dim(1), 4, "the numbers of coordinates");
    const Dim count = requireEqual(args.input().dim(0), scores.dim(0), "the numbers of boxes and of scores");
    if (!context().evaluating()) {
        countFlops({}); // It depends on how many survive.
        return Array::typed(DType::I64, {Dim()});
    }
    const std::vector<Box> boxes = boxesOf(args.input());
    const Ints classes = expand(args.optionalTensor("idxs").value_or(0), {count}).integers();
    const double threshold = args.number("iou_threshold");
    const DType dtype = floating(args.input().dtype());
    const Ints kept = survivors(argSort(scores, 0, true).integers(), count.number(), [&](auto a, auto b) {
        return classes[a] == classes[b] && roundTo(dtype, intersectionOverUnion(boxes[a], boxes[b])) > threshold;
    });
    return Array::of(DType::I64, {std::ssize(kept)}, kept);
}

/// ONNX gives any two opposite corners, or the centre and the size.
std::vector<Box> onnxBoxes(const Array& array, bool centred)
{
    const Array first = cast(narrow(array, -1, 0, 2), DType::F64);
    const Array second = cast(narrow(array, -1, 2, 2), DType::F64);
    return boxesOf(centred ? concatenate({first - second / 2, first + second / 2}, -1)
                           : concatenate({minimum(first, second), maximum(first, second)}, -1));
}

Datum onnxSuppress(const Args& args)
{
    const Array scores = args.tensor("scores");
    requireRank(args.input(), "the boxes", 3, 3);
    requireRank(scores, "the scores", 3, 3);
    requireEqual(args.input().dim(2), 4, "the numbers of coordinates");
    requireEqual(args.input().dim(0), scores.dim(0), "the batches");
    requireEqual(args.input().dim(1), scores.dim(2), "the numbers of boxes and of scores");
    if (!context().evaluating()) {
        countFlops({});
        return Array::typed(DType::I64, {Dim(), 3});
    }
    const double threshold = args.number("iou_threshold");
    Ints selected;
    for (std::int64_t batch = 0; batch < scores.dim(0).number(); ++batch) {
        const std::vector<Box> boxes = onnxBoxes(select(args.input(), 0, batch), args.flag("center_point_box"));
        const auto suppresses = [&](std::int64_t a, std::int64_t b) {
            return roundTo(DType::F32, intersectionOverUnion(boxes[a], boxes[b])) > threshold;
        };
        for (std::int64_t label = 0; label < scores.dim(1).number(); ++label) {
            const Array own = select(select(scores, 0, batch), 0, label);
            Ints candidates = argSort(own, 0, true).integers();
            if (args.given("score_threshold")) {
                std::erase_if(candidates, [values = own.reals(), least = args.number("score_threshold")](auto box) {
                    return !(values[box] > least);
                });
            }
            for (const std::int64_t box : survivors(candidates, args.integer("max_output_boxes_per_class"), suppresses))
                selected.insert(selected.end(), {batch, label, box});
        }
    }
    return Array::of(DType::I64, {std::ssize(selected) / 3, 3}, selected);
}

/// A row or a column of the image, and its share in one sample.
struct Tap {
    std::int64_t place;
    double weight;
};

/// For each bin along one axis of a region, two taps for each of its samples.
std::vector<std::vector<Tap>> tapsAlong(double low, double high, std::int64_t bins, std::int64_t extent,
                                        std::int64_t ratio, bool aligned)
{
    constexpr double mostSamples = 1 << 16;
    const double start = low - (aligned ? 0.5 : 0);
    const double bin = (aligned ? high - low : std::max(high - low, 1.0)) / static_cast<double>(bins);
    const double samples = ratio > 0 ? static_cast<double>(ratio) : std::ceil(roundTo(DType::F32, bin));
    if (!(samples * static_cast<double>(bins) <= mostSamples) || !std::isfinite(start + bin))
        unsupported("a region that is so large, or is not finite");
    std::vector<std::vector<Tap>> taps(static_cast<std::size_t>(bins));
    const auto last = static_cast<double>(extent - 1);
    for (std::int64_t index = 0; index < bins; ++index) {
        for (std::int64_t sample = 0; sample < truncated(samples); ++sample) {
            const double at =
                start + (static_cast<double>(index) + (static_cast<double>(sample) + 0.5) / samples) * bin;
            const double inside = at < -1 || at > last + 1 ? 0 : 1;
            const double kept = std::clamp(at, 0.0, last);
            const double share = kept - std::floor(kept);
            taps[index].push_back({truncated(kept), inside * (1 - share)});
            taps[index].push_back({std::min(truncated(kept) + 1, extent - 1), inside * share});
        }
    }
    return taps;
}

struct Regions {
    Array images, boxes;
    Dims bins;
};

Regions regionsOf(const Args& args)
{
    const Dims bins = args.given("output_size") ? dimsOf(args.perAxis("output_size", 2, 1))
                                                : Dims{args.size("pooled_height"), args.size("pooled_width")};
    if (args["rois"].isSequence()) {
        Arrays images;
        for (const Array& boxes : args.tensors("rois"))
            images.push_back(full({boxes.dim(0)}, std::ssize(images), DType::I64));
        return {concatenate(images, 0), concatenate(args.tensors("rois"), 0), bins};
    }
    const Array rois = args.tensor("rois");
    requireRank(rois, "the regions", 2, 2);
    requireEqual(rois.dim(1), args.isOnnx() ? 4 : 5, "the given and the needed numbers for a region");
    if (!args.isOnnx())
        return {select(rois, 1, 0), narrow(rois, 1, 1, 4), bins};
    requireEqual(args.tensor("batch_indices").count(), rois.dim(0), "the numbers of indices and of regions");
    return {args.tensor("batch_indices"), rois, bins};
}

/// One element of the result, the offset of its plane of the image, and its taps down and across that.
using BinVisitor =
    std::function<void(std::size_t element, std::int64_t plane, const std::vector<Tap>&, const std::vector<Tap>&)>;

void forEachBin(const Args& args, const Regions& regions, const Ints& shape, const BinVisitor& visit)
{
    const bool aligned = args.isOnnx() ? args.text("coordinates") == "half_pixel" : args.flag("aligned");
    const double scale = args.number("spatial_scale");
    const Ints images = regions.images.integers();
    const std::vector<Box> boxes = boxesOf(regions.boxes);
    if (!boxes.empty() && (shape[2] == 0 || shape[3] == 0))
        shapeFault("the image is empty");
    std::size_t element = 0;
    for (std::size_t region = 0; region < boxes.size(); ++region) {
        if (images[region] < 0 || images[region] >= shape[0])
            shapeFault(fmt::format("there is no image {} in a batch of {}", images[region], shape[0]));
        const auto taps = [&](int corner, int axis) {
            return tapsAlong(boxes[region][corner] * scale, boxes[region][corner + 2] * scale,
                             regions.bins[axis].number(), shape[2 + axis], args.integer("sampling_ratio"), aligned);
        };
        const auto rows = taps(1, 0);
        const auto columns = taps(0, 1);
        for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
            context().progress.check();
            for (const std::vector<Tap>& down : rows) {
                for (const std::vector<Tap>& across : columns)
                    visit(element++, (images[region] * shape[1] + channel) * shape[2] * shape[3], down, across);
            }
        }
    }
}

double samplesIn(const std::vector<Tap>& down, const std::vector<Tap>& across)
{
    return static_cast<double>(std::max<std::size_t>(down.size() * across.size() / 4, 1));
}

/// Four multiply-adds for each sample. Without a ratio, their number depends on the regions' sizes.
void countSamples(const Args& args, Dim elements)
{
    const Dim ratio = args.size("sampling_ratio");
    countFlops(ratio.isNumber() && ratio.code() > 0 ? elements * ratio * ratio * 8 : Dim());
}

Datum alignRegions(const Args& args)
{
    const Array input = args.input();
    requireRank(input, "the input", 4, 4);
    const Regions regions = regionsOf(args);
    const Array result = Array::blank(
        DType::F64, {regions.boxes.dim(0), input.dim(1), regions.bins[0], regions.bins[1]}, context().evaluating());
    countSamples(args, result.count());
    if (!result.hasCells())
        return cast(result, input.dtype());
    const Reals image = input.reals();
    const std::int64_t width = input.dim(3).number();
    // ONNX's "max" is of the weighted taps, not of the samples that they add up to.
    const bool takesMax = args.text("mode") == "max";
    forEachBin(args, regions, input.shape(), [&](std::size_t element, auto plane, auto& down, auto& across) {
        double total = takesMax && !down.empty() && !across.empty() ? -infinity : 0;
        for (const Tap row : down) {
            for (const Tap column : across) {
                const double part = row.weight * column.weight * image[plane + row.place * width + column.place];
                total = takesMax ? std::max(total, part) : total + part;
            }
        }
        result.data<double>()[element] = takesMax ? total : total / samplesIn(down, across);
    });
    return cast(result, input.dtype());
}

Datum alignRegionsBackward(const Args& args)
{
    const Regions regions = regionsOf(args);
    const Dims dims{args.size("batch_size"), args.size("channels"), args.size("height"), args.size("width")};
    const Array gradient = expand(args.input(), {regions.boxes.dim(0), dims[1], regions.bins[0], regions.bins[1]});
    countSamples(args, gradient.count());
    const Array result = Array::blank(DType::F64, dims, context().evaluating());
    if (result.hasCells()) {
        const Reals shares = gradient.reals();
        forEachBin(args, regions, result.shape(), [&](std::size_t element, auto plane, auto& down, auto& across) {
            for (const Tap row : down) {
                for (const Tap column : across)
                    result.data<double>()[plane + row.place * dims[3].code() + column.place] +=
                        row.weight * column.weight * shares[element] / samplesIn(down, across);
            }
        });
    }
    return cast(result, gradient.dtype());
}

} // namespace

void enterDetection(Table& table)
{
    table
        .add("nms", Family::Reduction, Plain,
             "torchvision:nms(boxes>input, scores, iou_threshold) -> i64;"
             "torchvision:nms(dets>input, scores, iou_threshold) -> i64;"
             "torchvision:batched_nms(boxes>input, scores, idxs, iou_threshold) -> i64",
             suppress)
        .also("onnx:NonMaxSuppression(self, scores, max_output_boxes_per_class=0, iou_threshold=0, "
              "score_threshold=None / center_point_box=0) -> i64",
              onnxSuppress);
    const std::string onnx = "RoiAlign(self~, rois~, batch_indices / mode='avg', output_height>pooled_height=1, "
                             "output_width>pooled_width=1, sampling_ratio=0, spatial_scale=1, ";
    table.add(
        "roi_align", Family::Pooling, Plain,
        "torchvision:roi_align(input, rois, spatial_scale, pooled_height, pooled_width, sampling_ratio, aligned);"
        "torchvision:roi_align(input, boxes>rois, output_size, spatial_scale=1, sampling_ratio=-1, aligned=False);"
        "onnx16:"
            + onnx + "coordinate_transformation_mode>coordinates='half_pixel'); onnx10:" + onnx
            + "!coordinates='output_half_pixel')",
        alignRegions);
    table.add("roi_align_backward", Family::Pooling, Plain,
              "torchvision:_roi_align_backward(grad>input, rois, spatial_scale, pooled_height, pooled_width, "
              "batch_size, channels, height, width, sampling_ratio, aligned)",
              alignRegionsBackward);
}

} // namespace fuselens::ops
