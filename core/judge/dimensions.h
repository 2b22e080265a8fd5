#pragma once

#include "core/judge/excerpt.h"

#include <map>

namespace fuselens::judge {

/// Which dimensions of an Excerpt's tensors must have one size, which must keep their own, and which follow from
/// others.
class Dimensions {
public:
    using Class = std::size_t;

    /// `types` are those of its two graphs. Both must outlive it.
    Dimensions(const Excerpt& excerpt, const std::array<analysis::Types, 2>& types);

    /// Cuts the free classes to `size`, or to one more so that neighbours differ.
    void cutTo(std::int64_t size);
    /// After cutTo.
    Shape shapeOf(std::size_t side, ValueId value);

    /// An argument that spells out the shape of its call's result.
    struct ShapeArgument {
        std::size_t side;
        NodeId node;
        std::size_t position; ///< In Node::arguments.
        std::vector<std::int64_t> extents;
    };
    const std::vector<ShapeArgument>& shapeArguments() const { return shapeArguments_; }

private:
    using Axes = std::vector<Class>;

    /// `whole` is the product of `parts`, or with a stride, what a window slides over to give the one part.
    struct Relation {
        Class whole;
        Axes parts;
        std::int64_t stride = 0;
    };
    struct Entry {
        Class parent;
        std::int64_t extent; ///< Negative if it is no number.
        bool isKept = false;
        std::int64_t least = 1, cut = 0;
    };

    Axes axesOf(std::size_t side, ValueId value, std::size_t item = 0);
    Class find(Class each);
    std::int64_t extentOf(Class each) const { return entries_[each].extent; }
    void join(Class a, Class b);
    void joinAll(const Axes& a, const Axes& b);
    void broadcast(const Axes& operand, const Axes& result);
    void keep(const Axes& axes);
    void keepAll(std::size_t side, const std::vector<ValueId>& values);

    void visit(std::size_t side, NodeId node);
    bool follow(std::size_t side, const ops::Call& call);
    bool followBody(std::size_t side, const Node& node);
    bool followShapeArgument(std::size_t side, const ops::Call& call);
    void followReshape(const Axes& input, const Axes& result);
    bool followAlongAxes(std::size_t side, const ops::Call& call, std::vector<std::int64_t> axes);
    bool followProduct(std::size_t side, const ops::Call& call);
    bool followWindow(std::size_t side, const ops::Call& call);
    bool tryCutting(std::int64_t size);

    const Excerpt& excerpt_;
    const std::array<analysis::Types, 2>& types_;
    std::map<std::tuple<std::size_t, ValueId, std::size_t>, Axes> axes_;
    std::vector<Entry> entries_;
    std::vector<Relation> relations_;
    std::vector<ShapeArgument> shapeArguments_;
};

} // namespace fuselens::judge
