#include "core/passes/scalars/scalar_group.h"

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ops/insertion.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::passes {

namespace {

/// Whether a factor keeps its precision as a number of this dtype.
bool fits(double factor, DType dtype)
{
    const double size = std::abs(factor);
    if (dtype == DType::F64 || dtype == DType::C128)
        return std::isnormal(factor);
    if (dtype == DType::F16)
        return size >= 0x1p-14 && size <= 65504;
    return size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max();
}

std::string cellsText(double cells)
{
    return counted(static_cast<std::size_t>(std::min(cells, 1e18)), "element");
}

class Collection {
public:
    Collection(Context& context, const ScalarGroup& group, std::vector<bool>& returned)
        : context_(context), graph_(context.graph()), rewriter_(context.rewriter()), group_(group), returned_(returned),
          root_(group.members.front().linear.node), result_(graph_.node(root_).result()),
          dtype_(context.typeOf(result_).dtype)
    {
        for (const std::size_t place : group.scalars)
            scalars_.push_back(group.members[place].linear.node);
        std::ranges::sort(scalars_, {}, [&](NodeId node) { return graph_.rank(node); });
    }

    void run()
    {
        std::optional<Refusal> refusal = multiplyOut();
        const std::optional<Refusal> aliasing = !refusal && factor_ == 1 ? checkAliasing() : std::nullopt;
        vanishes_ = !refusal && factor_ == 1 && !aliasing;
        choosePlace();
        if (!isGain()) {
            if (aliasing)
                context_.remark(*aliasing);
            return;
        }
        refusal = refusal ? refusal : checkWrites();
        if (refusal && !context_.overrules(*refusal)) {
            context_.remark(std::move(*refusal));
            return;
        }
        for (const ScalarGroup::Member& member : group_.members)
            refusal = refusal ? refusal : member.linear.overruled;
        if (vanishes_ && onlyViews() && isReturnedStorage(result_)) {
            returned_.resize(graph_.valueCapacity());
            for (const ValueId source : storagesBehind(context_, group_.leaves.front().value))
                returned_[source.index] = true;
        }
        apply(refusal);
    }

private:
    std::optional<Refusal> multiplyOut()
    {
        // Kept apart, so that 49 * x / 49 comes to exactly 1.
        long double above = 1;
        long double below = 1;
        bool hasZero = false;
        for (const std::size_t place : group_.scalars) {
            const ScalarGroup::Member& member = group_.members[place];
            const auto [number, divides] = *member.linear.scalar;
            if (number == 0 && member.inDenominator) {
                return Refusal{LinearNode::notFinite, scalars_, member.linear.node,
                               fmt::format("{} makes a denominator zero.", mention(graph_, member.linear.node))};
            }
            hasZero = hasZero || number == 0;
            ((member.exponent < 0) != divides ? below : above) *=
                std::pow(static_cast<long double>(number), static_cast<long double>(std::abs(member.exponent)));
        }
        factor_ = static_cast<double>(above / below);
        if (std::abs(factor_ - 1) <= 2 * std::numeric_limits<double>::epsilon())
            factor_ = 1;
        if (fits(factor_, dtype_) || (hasZero && factor_ == 0))
            return std::nullopt;
        return Refusal{LinearNode::notFinite, scalars_, scalars_.back(),
                       fmt::format("The product of the factors {} {}.",
                                   std::abs(factor_) < 1 ? "underflows" : "overflows",
                                   infoOf(dtype_ == DType::Unknown ? DType::F32 : dtype_).name)};
    }

    /// Whether nothing but the factors makes a new tensor.
    bool onlyViews() const
    {
        return std::ranges::all_of(group_.members,
                                   [](const auto& member) { return member.linear.scalar || member.linear.isView; });
    }

    bool isReturnedStorage(ValueId value) const { return value.index < returned_.size() && returned_[value.index]; }

    /// With no product left, the result can turn out to be an operand itself or a view of one.
    std::optional<Refusal> checkAliasing()
    {
        if (!onlyViews())
            return std::nullopt;
        for (const ValueId value : {result_, group_.leaves.front().value}) {
            if (const NodeId writer = context_.effects().writeAfter(value, root_)) {
                return Refusal{scalar_guards::wouldAlias, scalars_, writer,
                               writeClause(graph_, writer, value) + ", so the product with 1 stays as a copy."};
            }
        }
        if (traitsOf(graph_).writesInPlace && isReturnedStorage(result_)) {
            for (const ValueId source : storagesBehind(context_, group_.leaves.front().value)) {
                const NodeId producer = graph_.producer(source);
                const bool lasts = !producer || graph_.node(producer).kind != NodeKind::Call
                    || ops::isParameter(graph_, source) || context_.effects().isOpaque(producer)
                    || context_.meaningOf(producer).has(ops::ControlFlow);
                if (lasts || isReturnedStorage(source)) {
                    return Refusal{
                        scalar_guards::wouldAlias, scalars_, graph_.output(graph_.blockOf(root_)),
                        fmt::format("{} is returned as a copy, and without the product would share the storage of {}.",
                                    mention(graph_, root_), mention(graph_, source))};
                }
            }
        }
        if (!traitsOf(graph_).namesOutputs || group_.members.size() > scalars_.size() || !isReturned(graph_, result_))
            return std::nullopt;
        return Refusal{scalar_guards::wouldAlias, scalars_, graph_.output(graph_.blockOf(root_)),
                       fmt::format("{} is returned as an output of its own.", mention(graph_, root_))};
    }

    /// Adding and dropping products shifts the moment at which an operand is read, at most as far as the root.
    std::optional<Refusal> checkWrites()
    {
        for (const ScalarGroup::Leaf& leaf : group_.leaves) {
            const LinearNode& reader = group_.members[leaf.user].linear;
            if (reader.node == root_ || !(reader.scalar || reader.isView))
                continue;
            if (const NodeId writer = context_.effects().writeBetween(leaf.value, reader.node, root_)) {
                return Refusal{scalar_guards::mutationBetween, scalars_, writer,
                               writeBetweenSentence(graph_, writer, leaf.value, reader.node, root_)};
            }
        }
        return std::nullopt;
    }

    void choosePlace()
    {
        cells_ = context_.typeOf(result_).cellCount();
        for (const ScalarGroup::Leaf& leaf : group_.leaves) {
            const Type& type = context_.typeOf(leaf.value);
            const std::optional<double> cells = type.cellCount();
            if (leaf.exponent == 1 && type.isTensor() && type.dtype == dtype_ && cells && cells_
                && (*cells < *cells_ || (*cells == *cells_ && carrier_ == nullptr))) {
                carrier_ = &leaf;
                cells_ = cells;
            }
        }
    }

    bool isGain() const
    {
        const std::optional<double> now = context_.typeOf(graph_.node(scalars_.front()).result()).cellCount();
        return vanishes_ || scalars_.size() > 1 || (now && cells_ && *cells_ < *now);
    }

    std::string factorsText() const
    {
        constexpr std::size_t most = 12;
        std::string text;
        for (std::size_t i = 0; i < std::min(most, group_.scalars.size()); ++i) {
            const ScalarGroup::Member& member = group_.members[group_.scalars[group_.scalars.size() - 1 - i]];
            const double exponent = member.linear.scalar->divides ? -member.exponent : member.exponent;
            text += fmt::format("{}{:g}{} ({})", i == 0 ? "" : " × ", member.linear.scalar->number,
                                exponent == 1 ? "" : fmt::format("^{:g}", exponent + 0.0),
                                mention(graph_, member.linear.node));
        }
        return fmt::format("{}{} = {:g}", text, group_.scalars.size() > most ? " × …" : "", factor_);
    }

    std::string placeText() const
    {
        if (vanishes_)
            return "nowhere, since the factor is 1";
        if (carrier_ != nullptr) {
            return fmt::format("on {}: with {} it is the smallest operand of exponent 1, and the result has {}",
                               mention(graph_, carrier_->value), cellsText(*cells_),
                               cellsText(context_.typeOf(result_).cellCount().value_or(0)));
        }
        return cells_ ? fmt::format("on the result: no operand of exponent 1 is as small as its {}", cellsText(*cells_))
                      : "on the result, since shapes are unknown";
    }

    Step describe() const
    {
        const std::string factors = counted(scalars_.size(), "factor");
        const std::string target = carrier_ != nullptr ? mention(graph_, carrier_->value) : "the result";
        Step step{.title = titleOf(graph_, scalars_),
                  .summary = vanishes_      ? fmt::format("Removed {} with a product of 1.", factors)
                      : scalars_.size() > 1 ? fmt::format("Collected {} into {:g}, on {}.", factors, factor_, target)
                                            : fmt::format("Moved a factor onto {}, which is smaller.", target),
                  .why = "Every node between is linear and has one user, so a factor can go anywhere among them.",
                  .details = {{"Factors", factorsText()}, {"Placed", placeText()}}};
        std::vector<std::string> untyped;
        for (const ScalarGroup::Leaf& leaf : group_.leaves) {
            if (context_.typeOf(leaf.value).dtype == DType::Unknown)
                untyped.push_back(mention(graph_, leaf.value));
        }
        if (!untyped.empty())
            step.why += fmt::format(" No dtype is known for {}, so floating point is assumed.", listed(untyped));
        return step;
    }

    /// An operand of unknown dtype may be an integer or a size after all, and then stays one under integer factors.
    Attribute factorLiteral() const
    {
        const auto isInteger = [&](std::size_t place) {
            return group_.members[place].linear.keepsIntegers && group_.members[place].exponent >= 0;
        };
        const bool isWhole =
            dtype_ == DType::Unknown && std::abs(factor_) < 0x1p53 && std::ranges::all_of(group_.scalars, isInteger);
        return isWhole ? Attribute::integer(static_cast<std::int64_t>(factor_)) : Attribute::real(factor_);
    }

    void insertProduct(const Node& model, ValueId operand, ValueId result, Position position, Step& step)
    {
        Node product{.stage = model.stage, .results = {result}, .scope = model.scope, .source = model.source};
        setArgument(product.arguments, "input", product.addOperand(operand));
        setArgument(product.arguments, "other", factorLiteral());
        std::ranges::copy(ops::insertCall(rewriter_, "mul", std::move(product), position,
                                          dtype_ == DType::Unknown ? DType::F32 : dtype_),
                          std::back_inserter(step.produced));
    }

    /// Makes `node` produce `result` in place of its own.
    void setResult(NodeId node, ValueId result)
    {
        Node changed = graph_.node(node);
        changed.results = {result};
        rewriter_.update(node, std::move(changed));
    }

    /// Puts the factor on its operand. The member that read that reads the product instead.
    void scaleCarrier(Step& step)
    {
        const LinearNode& user = group_.members[carrier_->user].linear;
        const NodeId reader = std::ranges::find(user.operands, carrier_->value, &LinearNode::Operand::value)->reader;
        const ValueId scaled = addValueLike(rewriter_, carrier_->value, "_scaled", graph_.value(carrier_->value).type);
        Node changed = graph_.node(reader);
        insertProduct(changed, carrier_->value, scaled, graph_.before(reader), step);
        std::ranges::replace(changed.operands, carrier_->value, scaled);
        rewriter_.update(reader, std::move(changed));
        if (user.scalar)
            inputOf_[user.node] = scaled;
    }

    void apply(const std::optional<Refusal>& overruled)
    {
        Step step = describe();
        const Node root = graph_.node(root_);
        for (const std::size_t place : group_.scalars)
            inputOf_[group_.members[place].linear.node] = group_.members[place].linear.operands.front().value;
        context_.effects();
        if (!vanishes_ && carrier_ != nullptr)
            scaleCarrier(step);

        // What stands for each dropped product, and for the root.
        std::unordered_map<ValueId, ValueId> bypass;
        std::vector<ValueId> literals;
        for (const NodeId scalar : scalars_) {
            const ValueId input = inputOf_.at(scalar);
            bypass[graph_.node(scalar).result()] = bypass.contains(input) ? bypass.at(input) : input;
            std::ranges::remove_copy(graph_.node(scalar).operands, std::back_inserter(literals), input);
        }
        ValueId top = bypass.contains(result_) ? bypass.extract(result_).mapped() : result_;
        const NodeId next = graph_.next(root_);
        const BlockId block = graph_.blockOf(root_);
        for (const NodeId scalar : scalars_)
            consume(context_, scalar, step);
        replaceUses(rewriter_, bypass);

        // The root's value keeps its meaning, so whichever node now comes last takes it over.
        if (!vanishes_ && carrier_ == nullptr) {
            if (top == result_)
                setResult(root_, top = addValueLike(rewriter_, result_, "_unscaled", graph_.value(result_).type));
            insertProduct(root, top, result_, next ? graph_.before(next) : graph_.end(block), step);
        } else if (vanishes_ && group_.members.size() == scalars_.size()) {
            replaceUses(rewriter_, {{result_, top}});
        } else if (top != result_) {
            setResult(graph_.producer(top), result_);
            replaceUses(rewriter_, {{top, result_}}); // Assertions may still read it.
        }
        consumeDead(context_, std::move(literals), step);
        context_.commit(std::move(step), overruled);
    }

    Context& context_;
    const Graph& graph_;
    Rewriter& rewriter_;
    const ScalarGroup& group_;
    std::vector<bool>& returned_;
    const NodeId root_;
    const ValueId result_;
    const DType dtype_;
    std::vector<NodeId> scalars_; ///< In program order.
    std::unordered_map<NodeId, ValueId> inputOf_;
    double factor_ = 1;
    bool vanishes_ = false;
    const ScalarGroup::Leaf* carrier_ = nullptr; ///< Null if the factor goes after the root.
    std::optional<double> cells_;                ///< Of whichever gets the factor.
};

} // namespace

void collectFactor(Context& context, const ScalarGroup& group)
{
    std::vector<bool> returned = returnedStorages(context);
    collectFactor(context, group, returned);
}

void collectFactor(Context& context, const ScalarGroup& group, std::vector<bool>& returned)
{
    Collection(context, group, returned).run();
}

} // namespace fuselens::passes
