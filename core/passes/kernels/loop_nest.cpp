#include "core/passes/kernels/loop_nest.h"

#include <algorithm>

namespace fuselens::passes {

namespace {

/// A shorter row can be summed with no loop of its own.
constexpr double shortestLoop = 8;

/// When a value exists.
struct Life {
    enum class Kind : std::uint8_t { Anywhere, OncePerRow, AlongRow, Permuted, Scattered };

    Kind kind = Kind::Anywhere;
    ValueId permutation{}; ///< The view that permuted it.
};

bool reduces(const Work& work)
{
    return work.role == Role::Reduction || work.role == Role::RowWise;
}

} // namespace

LoopNest::LoopNest(std::span<const Member> members)
{
    if (fits(members, false))
        return;
    const LoopNest first = *this;
    if (!fits(members, true))
        *this = first;
}

bool LoopNest::refuse(std::string_view why, NodeId node, NodeId with)
{
    guard = why;
    blame = node;
    other = with;
    return false;
}

bool LoopNest::fits(std::span<const Member> members, bool unrollsAll)
{
    using enum Life::Kind;
    const auto isShort = [](const Work& work) {
        return work.role == Role::Reduction && work.rows.length() < shortestLoop;
    };
    const Work* longest = nullptr;
    for (const Member& member : members) {
        if (const Work& work = *member.work; reduces(work) && !(unrollsAll && isShort(work))
            && (longest == nullptr || work.rows.length() > longest->rows.length()))
            longest = &work;
    }
    rows = longest != nullptr ? longest->rows : Rows();
    guard = {};

    std::vector<Life> lives(members.size());
    for (std::size_t index = 0; index < members.size(); ++index) {
        const Work& work = *members[index].work;
        const bool loops = reduces(work) && work.rows == rows;
        if (reduces(work) && !loops && !isShort(work))
            return refuse(otherReduction, work.id, longest->id);
        Life& life = lives[index];
        for (std::size_t slot = 0; slot < work.reads.size(); ++slot) {
            const int producer = members[index].producers[slot];
            if (producer < 0 || lives[producer].kind == Anywhere)
                continue;
            const Read& read = work.reads[slot];
            const NodeId source = members[producer].work->id;
            Life got = lives[producer];
            if (got.kind == Scattered)
                return refuse(scatters, source, work.id);
            if (work.role == Role::Item) {
                life = {work.count == rows.count() ? OncePerRow : AlongRow};
                continue;
            }
            if (read.order == Read::Order::Permuted)
                got = {Permuted, read.operand};
            if (got.kind == OncePerRow && read.spread == rows)
                got.kind = AlongRow;
            else if (!read.spread.empty() || read.order == Read::Order::Other)
                return refuse(otherRows, work.id, source);
            if (work.role != Role::Pointwise && !(loops && got.kind == AlongRow))
                return refuse(reduces(work) && got.kind != Permuted ? otherReduction : otherRows, work.id, source);
            if (life.kind != Anywhere && (life.kind != got.kind || life.permutation != got.permutation))
                return refuse(otherRows, work.id, source);
            life = got;
        }
        if (loops)
            life = {work.role == Role::Reduction ? OncePerRow : AlongRow};
        if (work.role == Role::Scatter)
            life = {Scattered};
    }
    return storesFit(members);
}

bool LoopNest::storesFit(std::span<const Member> members)
{
    const Work* first = nullptr;
    for (const Member& member : members) {
        const Work& work = *member.work;
        if (!member.isStored)
            continue;
        if (first != nullptr && (work.role == Role::Scatter || first->role == Role::Scatter))
            return work.role == Role::Scatter ? refuse(scatters, work.id, first->id)
                                              : refuse(scatters, first->id, work.id);
        const bool isOfRows = work.count == rows.count() || work.count == rows.count() * rows.length();
        if (!rows.empty() && !isOfRows) {
            const auto reduction = std::ranges::find(members, rows, [](const Member& each) { return each.work->rows; });
            return refuse(otherSize, work.id, reduction->work->id);
        }
        if (rows.empty() && first != nullptr && (!work.count || work.count != first->count))
            return refuse(otherSize, work.id, first->id);
        first = first != nullptr ? first : &work;
    }
    return true;
}

} // namespace fuselens::passes
