#include "core/analysis/facts.h"

#include "core/ops/spelling.h"

#include <algorithm>

namespace fuselens::analysis {

void Precedents::turnTo(const Graph& graph)
{
    const std::pair language(graph.dialect(), ops::opsetOf(graph));
    if (language != language_) {
        *this = {};
        language_ = language;
    }
}

void Precedents::makeRoom()
{
    constexpr std::size_t mostKept = 1 << 14;
    if (values_.size() + calls_.size() > mostKept) {
        values_.clear();
        calls_.clear();
    }
}

std::size_t Precedents::SettlingHash::operator()(const Settling& settling) const
{
    const ops::Array& tensor = settling.datum.tensor();
    std::size_t hash = mixHash(settling.declaredHash, static_cast<std::size_t>(tensor.dtype()));
    for (int axis = 0; tensor.isRanked() && axis < tensor.rank(); ++axis)
        hash = mixHash(hash, static_cast<std::size_t>(tensor.dims()[axis].code()));
    return hash;
}

Precedents::SharedValue& Precedents::operator[](const Settling& settling)
{
    return values_[settling];
}

Precedents::Outcome& Precedents::operator[](const Calling& calling)
{
    static const Type unknown;
    const Type& declared = calling.declared != nullptr ? *calling.declared : unknown;
    const Node& node = calling.node;
    std::size_t hash = mixHash(node.op.hash(), calling.declaredHash);
    for (const SharedValue* operand : calling.operands)
        hash = mixHash(hash, std::hash<SharedValue>{}(*operand));
    for (const Argument& argument : node.arguments)
        hash = mixHash(hash, argument.value.hash());

    const auto pointee = [](const SharedValue* operand) -> const SharedValue& { return *operand; };
    for (auto [entry, end] = calls_.equal_range(hash); entry != end; ++entry) {
        Call& call = entry->second;
        if (call.op == node.op && call.form == node.form && call.declared == declared
            && std::ranges::equal(call.operands, calling.operands, {}, {}, pointee) && call.arguments == node.arguments)
            return call.outcome;
    }
    Call call{node.op, node.form, node.arguments, {}, declared};
    std::ranges::transform(calling.operands, std::back_inserter(call.operands), pointee);
    return calls_.emplace(hash, std::move(call))->second.outcome;
}

} // namespace fuselens::analysis
