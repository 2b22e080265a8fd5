#include "core/ops/datum.h"

#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

template <typename Items, typename Convert> Data converted(const Items& items, Convert convert)
{
    Data data;
    data.reserve(items.size());
    for (const auto& item : items)
        data.push_back(convert(item));
    return data;
}

/// Containers share their items, so a few nodes could otherwise describe billions of them.
constexpr std::int64_t mostNestedItems = 1 << 20;

bool fits(const Data& items, std::int64_t& room)
{
    room -= std::ssize(items);
    return room >= 0 && std::ranges::all_of(items, [&](const Datum& item) {
               return !(item.isSequence() || item.kind() == Datum::Kind::Dict) || fits(item.items(), room);
           });
}

/// The size in FX's "Sym(2*s0)".
Dim symbolicScalar(std::string_view spelling)
{
    constexpr std::string_view opening = "Sym(";
    if (!spelling.starts_with(opening) || !spelling.ends_with(')'))
        return {};
    return Dim(Extent(Symbol(spelling.substr(opening.size(), spelling.size() - opening.size() - 1))));
}

} // namespace

Datum::Datum() = default;
Datum::Datum(const Datum& other) = default;
Datum::Datum(Datum&& other) noexcept = default;
Datum& Datum::operator=(const Datum& other) = default;
Datum& Datum::operator=(Datum&& other) noexcept = default;
Datum::~Datum() = default;

Datum::Datum(Dim integer) : kind_(Kind::Int), integer_(integer) {}

Datum::Datum(Array array)
{
    if (!array.isWeak()) {
        kind_ = Kind::Tensor;
        array_ = std::move(array);
    } else if (isFloat(array.dtype())) {
        *this = real(array.hasNumbers() ? std::optional(array.reals().front()) : std::nullopt);
    } else {
        kind_ = array.dtype() == DType::Bool ? Kind::Bool : Kind::Int;
        integer_ = array.sizes().front();
    }
}

Datum Datum::none()
{
    Datum datum;
    datum.kind_ = Kind::None;
    return datum;
}

Datum Datum::boolean(std::optional<bool> value)
{
    Datum datum(value ? Dim(*value ? 1 : 0) : Dim());
    datum.kind_ = Kind::Bool;
    return datum;
}

Datum Datum::real(std::optional<double> value)
{
    Datum datum;
    datum.kind_ = Kind::Float;
    datum.real_ = value;
    return datum;
}

Datum Datum::text(std::string value)
{
    Datum datum;
    datum.kind_ = Kind::Text;
    datum.text_ = std::make_shared<const std::string>(std::move(value));
    return datum;
}

Datum Datum::nest(Kind kind, Data items)
{
    Datum datum;
    datum.kind_ = kind;
    for (const Datum& item : items)
        datum.depth_ = std::max(datum.depth_, item.depth_);
    std::int64_t room = mostNestedItems;
    if (++datum.depth_ > deepest || (datum.depth_ > 1 && !fits(items, room))) {
        if (context().evaluating())
            unsupported("containers that nest so deeply or so widely");
        return {};
    }
    datum.items_ = std::make_shared<Data>(std::move(items));
    return datum;
}

Datum Datum::listOf(const Arrays& arrays)
{
    return list(Data(arrays.begin(), arrays.end()));
}

Datum Datum::listOf(const Dims& sizes)
{
    return list(Data(sizes.begin(), sizes.end()));
}

Datum Datum::graph(BlockId block)
{
    Datum datum{Dim(block.index)};
    datum.kind_ = Kind::Graph;
    return datum;
}

Datum Datum::of(const Type& type)
{
    switch (type.kind) {
    case Type::Kind::Tensor:
        if (!type.shape)
            return Array::unranked(type.dtype);
        return Array::typed(type.dtype, Dims(type.shape->begin(), type.shape->end()));
    case Type::Kind::Scalar:
        if (type.dtype == DType::Bool)
            return boolean(std::nullopt);
        if (isFloat(type.dtype))
            return real(std::nullopt);
        return isInteger(type.dtype) ? symbolicScalar(type.spelling.view()) : Datum();
    case Type::Kind::Tuple:
        return list(converted(type.elements, [](const Type& element) { return of(element); }));
    case Type::Kind::List:
        return nest(Kind::OpenList, {type.elements.empty() ? Datum() : of(type.elements.front())});
    default:
        return {};
    }
}

Datum Datum::of(const Attribute& attribute, const std::function<Datum(std::uint32_t slot)>& operand)
{
    const auto items = [&] {
        return converted(attribute.items(), [&](const Argument& item) { return of(item.value, operand); });
    };
    switch (attribute.kind()) {
    case Attribute::Kind::None:
        return none();
    case Attribute::Kind::Bool:
        return boolean(attribute.asBool());
    case Attribute::Kind::Int:
        return Dim(*attribute.asInt());
    case Attribute::Kind::Float:
        return real(attribute.asNumber());
    case Attribute::Kind::Text:
    case Attribute::Kind::Word:
        return text(std::string(*attribute.asText()));
    case Attribute::Kind::Operand:
        return operand ? operand(*attribute.asSlot()) : Datum();
    case Attribute::Kind::Tensor:
        return Array::from(*attribute.asTensor());
    case Attribute::Kind::List:
    case Attribute::Kind::Tuple:
        return list(items());
    case Attribute::Kind::Dict:
        return nest(Kind::Dict, items());
    case Attribute::Kind::Call:
        break;
    }
    if (attribute.word() == "torch.Size" && attribute.items().size() == 1)
        return items().front();
    if (attribute.word() != "slice")
        return text(fuselens::toString(attribute, [](std::uint32_t) { return "..."; }));
    Data bounds = items();
    if (bounds.size() == 1)
        bounds.insert(bounds.begin(), none());
    bounds.resize(3, none());
    return nest(Kind::Slice, std::move(bounds));
}

void Datum::expected(std::string_view what) const
{
    if (kind_ == Kind::Unknown || kind_ == Kind::OpenList)
        throw Undecided{};
    // A bare word is something that the reader did not understand, and so may be anything.
    if (kind_ == Kind::Text)
        unsupported(fmt::format("'{}' in place of {}", *text_, what));
    conventionFault(fmt::format("it needs {} where it has {}", what, toString(*this)));
}

Array Datum::array() const
{
    switch (kind_) {
    case Kind::Tensor:
    case Kind::Unknown:
        return array_;
    case Kind::Int:
        return integer_.code();
    case Kind::Bool:
        return cast(integer_.code(), DType::Bool).asWeak();
    case Kind::Float:
        return real_ ? Array(*real_) : Array::typed(DType::F64, {}).asWeak();
    default:
        expected("a tensor");
    }
}

Arrays Datum::arrays() const
{
    if (isTensor())
        return {array_};
    Arrays arrays;
    for (const Datum& item : items())
        arrays.push_back(item.array());
    return arrays;
}

Dim Datum::size() const
{
    if (kind_ == Kind::Int || kind_ == Kind::Bool || kind_ == Kind::Unknown)
        return integer_;
    if (kind_ == Kind::Float)
        return real_ ? Dim(truncated(*real_)) : Dim();
    if (isTensor() && !array_.isRanked())
        return {};
    if (!isTensor() || differ(array_.count(), 1))
        expected("an integer");
    return array_.hasCells() ? array_.sizes().front() : Dim();
}

Dims Datum::sizes() const
{
    if (isTensor())
        return array_.sizes();
    if (isNumber())
        return {size()};
    Dims sizes;
    sizes.reserve(items().size());
    for (const Datum& item : items())
        sizes.push_back(item.size());
    return sizes;
}

double Datum::number() const
{
    if (kind_ == Kind::Int || kind_ == Kind::Bool)
        return static_cast<double>(integer_.number());
    if (kind_ == Kind::Float && !real_)
        throw Undecided{};
    if (kind_ == Kind::Float)
        return *real_;
    if (!isTensor() || differ(array_.count(), 1))
        expected("a number");
    return array_.reals().front();
}

Reals Datum::numbers() const
{
    if (isTensor())
        return array_.reals();
    if (isNumber())
        return {number()};
    Reals numbers;
    for (const Datum& item : items())
        numbers.push_back(item.number());
    return numbers;
}

bool Datum::truth() const
{
    return isSequence() ? !items_->empty() : !isNone() && number() != 0;
}

const std::string& Datum::string() const
{
    if (!isText())
        expected("a string");
    return *text_;
}

Data& Datum::items() const
{
    if (!items_ || kind_ == Kind::OpenList)
        expected("a list");
    return *items_;
}

Datum Datum::anyItem() const
{
    if (!items_ || items_->empty() || kind_ == Kind::Dict)
        return {};
    Datum common = items_->front();
    for (const Datum& item : *items_)
        common = either(common, item);
    return common;
}

BlockId Datum::block() const
{
    if (kind_ == Kind::Unknown && context().evaluating())
        unsupported("a nested graph that the dump leaves out");
    if (kind_ != Kind::Graph)
        expected("a nested graph");
    return BlockId(static_cast<std::size_t>(integer_.code()));
}

bool Datum::sharesStorage(const Array& array) const
{
    if (items_)
        return std::ranges::any_of(*items_, [&](const Datum& item) { return item.sharesStorage(array); });
    return array_.sharesStorage(array);
}

Type Datum::type() const
{
    switch (kind_) {
    case Kind::Bool:
        return Type::scalar(DType::Bool);
    case Kind::Int:
        return Type::scalar(DType::I64);
    case Kind::Float:
        return Type::scalar(DType::F64);
    case Kind::Tensor:
        return array_.type();
    case Kind::OpenList:
        return Type::list(items_->front().type());
    case Kind::List:
    case Kind::Results: {
        std::vector<Type> elements(items_->size());
        std::ranges::transform(*items_, elements.begin(), &Datum::type);
        return Type::tuple(std::move(elements));
    }
    case Kind::None: {
        static const Symbol name("None");
        return Type::other(name);
    }
    default:
        return {};
    }
}

Attribute Datum::toAttribute() const
{
    switch (kind_) {
    case Kind::None:
        return {};
    case Kind::Bool:
        return Attribute::boolean(truth());
    case Kind::Int:
        return Attribute::integer(integer_.number());
    case Kind::Float:
        return Attribute::real(number());
    case Kind::Text:
        return Attribute::text(*text_);
    case Kind::Tensor:
        return Attribute::tensor(array_.toTensor());
    case Kind::List:
    case Kind::Results:
    case Kind::Dict: {
        Arguments items;
        for (const Datum& item : *items_)
            items.push_back({{}, item.toAttribute()});
        return Attribute::nest(kind_ == Kind::Dict ? Attribute::Kind::Dict : Attribute::Kind::List, std::move(items));
    }
    default:
        throw Undecided{};
    }
}

std::string toString(const Datum& datum)
{
    if (datum.isText())
        return "'" + datum.string() + "'";
    if (datum.kind() == Datum::Kind::Int && !datum.size().isUnknown())
        return toString(datum.size());
    if (!datum.isSequence())
        return fuselens::toString(datum.type());
    constexpr std::size_t mostShown = 8;
    std::string text;
    for (std::size_t i = 0; i < std::min(datum.items().size(), mostShown); ++i)
        text += (i > 0 ? ", " : "") + toString(datum.items()[i]);
    return "[" + text + (datum.items().size() > mostShown ? ", ...]" : "]");
}

} // namespace fuselens::ops
