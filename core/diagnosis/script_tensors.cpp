#include "core/base/text.h"
#include "core/diagnosis/script_parts.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/cells.h"
#include "core/ops/datum.h"

#include <QByteArray>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fuselens::trace {

namespace {

using formats::quotedText;

constexpr std::int64_t mostListed = 128;
constexpr std::size_t mostBytes = 32 << 10;
constexpr std::size_t mostBytesInAll = 256 << 10;
constexpr std::int64_t openExtent = 4;

bool holdsReals(DType dtype)
{
    return isFloat(dtype) || isInteger(dtype) || dtype == DType::Bool;
}

std::string headOf(DType dtype, const Tensor::Extents& shape)
{
    return fmt::format("'{}', [{}]", infoOf(dtype == DType::Unknown ? DType::F32 : dtype).torchName,
                       fmt::join(shape, ", "));
}

/// The fewest digits that give the same element again.
std::string numberText(double number, DType dtype)
{
    if (!isFloat(dtype))
        return fmt::format("{:.0f}", number);
    std::string text = dtype == DType::F64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text; // -0 would lose its sign.
}

std::string listText(const std::vector<double>& elements, DType dtype)
{
    constexpr std::size_t width = 96;
    std::string text;
    std::size_t line = 0;
    for (const double element : elements) {
        const bool wraps = text.size() - line > width;
        line = wraps ? text.size() : line;
        text += (text.empty() ? "" : wraps ? ",\n            " : ", ") + numberText(element, dtype);
    }
    return line > 0 || text.size() > width / 2 ? "[\n            " + text + "]" : "[" + text + "]";
}

} // namespace

std::string base64Literal(std::string_view bytes, std::size_t indent)
{
    constexpr std::size_t width = 100;
    const std::string digits = QByteArrayView(bytes).toByteArray().toBase64().toStdString();
    std::string text = "base64.b64decode(";
    for (std::size_t at = 0; at == 0 || at < digits.size(); at += width)
        text += fmt::format("\n{:{}}'{}'", "", indent, digits.substr(at, width));
    return text + ")";
}

std::string listLiteral(const std::vector<std::string>& texts)
{
    std::string text;
    for (const std::string& item : texts)
        text += (text.empty() ? "" : ", ") + quotedText(item);
    return "[" + text + "]";
}

ScriptTensors::ScriptTensors(const Graph& first, const eval::Inputs& inputs) : inputs_(inputs)
{
    for (const NodeId id : inputsOf(first)) {
        const Tensor* tensor = eval::findInput(inputs, first, id);
        const Shape shape =
            tensor != nullptr ? first.value(first.node(id).result()).type.shape.value_or(Shape()) : Shape();
        for (std::size_t axis = 0; axis < shape.size() && axis < tensor->shape().size(); ++axis) {
            if (shape[axis].isSymbolic())
                sizes_.emplace(shape[axis].expression().str(), tensor->shape()[axis]);
        }
    }
}

bool ScriptTensors::isLarge(const Tensor& tensor)
{
    return !tensor.hasData() || tensor.bytes().size() > mostBytes;
}

std::string ScriptTensors::expressionOf(const std::string& key, const Tensor& tensor)
{
    const std::string head = headOf(tensor.dtype(), tensor.shape());
    const std::vector<double> elements = holdsReals(tensor.dtype()) ? ops::cellsOf(tensor) : std::vector<double>();
    const auto isExact = [&](double element) { return isFloat(tensor.dtype()) || std::abs(element) < 0x1p53; };
    if (holdsReals(tensor.dtype()) && tensor.cellCount() <= mostListed && std::ranges::all_of(elements, isExact))
        return fmt::format("tensor({}, {})", head, listText(elements, tensor.dtype()));
    if (!isLarge(tensor) && (embedded_ += tensor.bytes().size()) <= mostBytesInAll)
        return fmt::format("tensor({}, {})", head, base64Literal(tensor.bytes(), 12));
    double low = 0, high = 0, count = 0;
    for (const double element : elements) {
        if (std::isfinite(element)) {
            low = count == 0 ? element : std::min(low, element);
            high = count++ == 0 ? element : std::max(high, element);
        }
    }
    large_.insert_or_assign(fileSafe(key), tensor);
    return fmt::format("tensor({0}, drawn([{1}], {2}, {3}, {4}))", head, fmt::join(tensor.shape(), ", "),
                       numberText(low, tensor.dtype()), numberText(high, tensor.dtype()), quotedText(fileSafe(key)));
}

std::string ScriptTensors::add(const std::string& name, const Tensor& tensor)
{
    const auto namesake = known_.find(name);
    const std::string key = namesake == known_.end() || namesake->second == tensor ? name : "after:" + name;
    if (known_.try_emplace(key, tensor).second)
        entries_.emplace_back(key, expressionOf(key, tensor));
    return key;
}

std::string ScriptTensors::add(const std::string& name, const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const Type& type = graph.value(node.result()).type;
    const Tensor* stored = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
    // A pass may have changed a parameter's values, so those that the graph holds come first.
    const bool isFixed = stored != nullptr && stored->hasData() && ops::isParameter(graph, node.result());
    const Tensor* given = isFixed ? nullptr : eval::findInput(inputs_, graph, id);
    const Tensor* tensor = given != nullptr ? given : stored;
    const bool hasData = tensor != nullptr && tensor->hasData();
    if (hasData && type.kind != Type::Kind::Scalar) {
        const bool wasWidened = isFloat(type.dtype) && tensor->dtype() != type.dtype;
        return add(name, wasWidened ? ops::tensorOf(type.dtype, tensor->shape(), ops::cellsOf(*tensor)) : *tensor);
    }
    if (std::ranges::count(entries_, name, &std::pair<std::string, std::string>::first) > 0)
        return name;
    std::string expression;
    if (type.kind == Type::Kind::Scalar) {
        const bool isSize = isInteger(type.dtype);
        const double number = hasData && tensor->cellCount() == 1 ? ops::cellsOf(*tensor).front()
            : isSize ? static_cast<double>(ops::substitute(ops::Datum::of(type).size(), sizes_, openExtent))
                     : 1;
        expression = type.dtype == DType::Bool ? (number != 0 ? "True" : "False") : numberText(number, type.dtype);
    } else {
        const Type known = type.isKnown() || tensor == nullptr ? type : tensor->type();
        Tensor::Extents shape;
        for (const Extent& extent : known.shape.value_or(Shape{openExtent}))
            shape.push_back(ops::substitute(ops::Dim(extent), sizes_, openExtent));
        const bool isWhole = isInteger(known.dtype) || known.dtype == DType::Bool;
        expression = fmt::format("tensor({}, drawn([{}], {}))", headOf(known.dtype, shape), fmt::join(shape, ", "),
                                 isWhole ? "0, 1" : "-2.0, 2.0");
    }
    entries_.emplace_back(name, std::move(expression));
    return name;
}

std::vector<std::string> ScriptTensors::addInputs(const Graph& graph)
{
    const std::vector<NodeId> inputs = inputsOf(graph);
    const bool isFirst = entries_.empty();
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string& name = graph.value(graph.node(inputs[i]).result()).name;
        const bool isRenamed = !isFirst && inputs.size() == firstInputs_.size()
            && std::ranges::count(firstInputs_, name) == 0 && graph.node(inputs[i]).storedValue() == nullptr;
        keys.push_back(isRenamed ? firstInputs_[i] : add(name, graph, inputs[i]));
    }
    if (isFirst)
        firstInputs_ = keys;
    return keys;
}

std::string ScriptTensors::definition() const
{
    std::string text;
    if (std::ranges::any_of(entries_,
                            [](const auto& entry) { return entry.second.find(", drawn([") != std::string::npos; })) {
        text = R"(def drawn(shape, low, high, name=None):
    """The numbers in data/NAME.npy if that is beside this script, and else seeded ones."""
    path = pathlib.Path(sys.argv[0]).parent / 'data' / f'{name}.npy'
    if path.is_file():
        return numpy.load(path)
    if isinstance(low, int):
        return numpy.random.randint(low, high + 1, shape)
    return numpy.random.uniform(low, high, shape)


def tensors():
    numpy.random.seed(0)
)";
    } else {
        text = "def tensors():\n";
    }
    text += "    return {\n";
    for (const auto& [key, expression] : entries_)
        text += fmt::format("        {}: {},\n", quotedText(key), expression);
    return text + "    }\n";
}

} // namespace fuselens::trace
