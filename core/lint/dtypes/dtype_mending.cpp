#include "core/analysis/types.h"
#include "core/base/error.h"
#include "core/formats/fx/spellings.h"
#include "core/ir/names.h"
#include "core/lint/dtypes/dtype_check.h"
#include "core/ops/call.h"
#include "core/ops/insertion.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::lint {

namespace {

class Mender {
public:
    Mender(Rewriter& rewriter, const analysis::Types& types, NodeId node, Step& step)
        : rewriter_(rewriter), graph_(rewriter.graph()), types_(types), node_(node), step_(step)
    {
    }

    /// Only the slots of this argument change, since the same value may fill another that is fine.
    void castArgument(const std::string& column, const std::vector<ValueId>& values, DType dtype)
    {
        const ops::Call call = ops::bind(graph_, node_);
        std::vector<std::uint32_t> slots(call.definition() == nullptr ? 1 : 0, 0);
        for (std::size_t i = 0; call.definition() != nullptr && i < call.argumentCount() && slots.empty(); ++i) {
            const bool named =
                call.schemaName(i) == column || call.argumentName(i) == (column == "self" ? "input" : column);
            if (named && call.argumentAt(i) != nullptr)
                call.argumentAt(i)->collectSlots(slots);
        }
        for (const std::uint32_t slot : slots) {
            const ValueId operand = graph_.node(node_).operands[slot];
            if (std::ranges::count(values, operand) > 0) {
                rewriter_.setOperand({node_, slot}, castOf(operand, dtype));
                continue;
            }
            // A TorchScript list, which others may read too.
            Node list = graph_.node(graph_.producer(operand));
            for (ValueId& item : list.operands)
                item = std::ranges::count(values, item) > 0 ? castOf(item, dtype) : item;
            list.results = {
                rewriter_.addValue({rewriter_.freshName(graph_.value(operand).name), graph_.value(operand).type})};
            step_.produced.push_back(rewriter_.insert(list, graph_.before(node_)));
            rewriter_.setOperand({node_, slot}, list.result());
        }
    }

    /// The node keeps its name, and its users read a cast back to what they had.
    void castResult(ValueId result, DType yields, DType expected)
    {
        const std::vector<Use> uses = graph_.uses(result).toVector();
        const ValueId cast = insertCast(result, expected, graph_.after(graph_.producer(result)));
        for (const Use use : uses)
            rewriter_.setOperand(use, cast);
        Value value = graph_.value(result);
        value.type = retyped(result, yields);
        rewriter_.update(result, std::move(value));
    }

private:
    Type retyped(ValueId value, DType dtype) const
    {
        const Type& declared = graph_.value(value).type;
        return Type::tensor(dtype, declared.shape ? declared.shape : types_.of(value).shape);
    }

    ValueId castOf(ValueId operand, DType dtype)
    {
        ValueId& cast = casts_[{operand, dtype}];
        return cast = cast ? cast : insertCast(operand, dtype, graph_.before(node_));
    }

    ValueId insertCast(ValueId operand, DType dtype, Position position)
    {
        const Node& model = graph_.node(node_);
        const std::string& name = graph_.value(operand).name;
        const bool numbered = name.find_first_not_of("0123456789") == std::string::npos;
        const ValueId result =
            rewriter_.addValue({rewriter_.freshName(numbered ? "" : fmt::format("{}_{}", name, infoOf(dtype).name)),
                                retyped(operand, dtype)});
        Node cast{.stage = model.stage, .results = {result}, .scope = model.scope, .source = model.source};
        const Attribute target = Attribute::word(fmt::format("torch.{}", infoOf(dtype).torchName));
        if (formats::fx::isEdgeCall(model)) {
            cast.op = formats::fx::edgeCast();
            cast.addPositional(operand);
            setArgument(cast.arguments, "dtype", target);
            step_.produced.push_back(rewriter_.insert(std::move(cast), position));
            return result;
        }
        setArgument(cast.arguments, "input", cast.addOperand(operand));
        setArgument(cast.arguments, "dtype", target);
        std::ranges::copy(ops::insertCall(rewriter_, "cast", std::move(cast), position),
                          std::back_inserter(step_.produced));
        return result;
    }

    Rewriter& rewriter_;
    const Graph& graph_;
    const analysis::Types& types_;
    const NodeId node_;
    Step& step_;
    std::map<std::pair<ValueId, DType>, ValueId> casts_;
};

} // namespace

Step mendDtypes(Rewriter& rewriter, const Subject& subject, NodeId node)
{
    const std::string name = nameOf(subject.graph, node);
    const std::optional<DtypeCheck> check = checkDtypes(subject, node);
    if (!check || check->holds())
        throw Error(fmt::format("{} fits the dtype table as it is", name));
    const std::optional<NearestRow> nearest = nearestRow(*check);
    if (!nearest)
        throw Error(fmt::format("the table allows no dtypes at all for {}", check->entry->name));
    if (ops::bind(subject.graph, node).has(ops::InPlace))
        throw Error(fmt::format("{} works in place, and would write the cast's copy instead", name));

    Step step{
        .title = "cast for " + name,
        .summary = fmt::format("Mended {}: {}.", name, describeCasts(subject.graph, *check, *nearest)),
        .why = fmt::format("The table allows {}({}).", check->entry->name, toString(*check->entry, nearest->dtypes))};
    Mender mender(rewriter, subject.types, node, step);
    for (std::size_t i = 0; i < check->columns.size(); ++i) {
        const DtypeCheck::Column& column = check->columns[i];
        if (nearest->dtypes[i] == check->dtypes[i])
            continue;
        if (!column.isResult)
            mender.castArgument(check->entry->arguments[i], column.values, nearest->dtypes[i]);
        for (const ValueId result : column.isResult ? column.values : std::vector<ValueId>())
            mender.castResult(result, nearest->dtypes[i], check->dtypes[i]);
    }
    return step;
}

} // namespace fuselens::lint
