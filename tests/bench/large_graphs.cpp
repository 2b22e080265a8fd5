#include "tests/bench/large_graphs.h"

#include "core/ir/graph_builder.h"

#include <random>

namespace fuselens::bench {

namespace {

enum Op : std::uint8_t { Add, Mul, Matmul, Relu, Tanh };

/// By Dialect, then by Op.
constexpr std::array<std::array<const char*, 5>, 5> spellings{{
    {"torch.ops.aten.add.Tensor", "torch.ops.aten.mul.Tensor", "torch.ops.aten.mm.default",
     "torch.ops.aten.relu.default", "torch.ops.aten.tanh.default"},
    {"aten::add", "aten::mul", "aten::matmul", "aten::relu", "aten::tanh"},
    {"add", "mul", "mm", "relu", "tanh"},
    {"Add", "Mul", "MatMul", "Relu", "Tanh"},
    {"add", "multiply", "matmul", "negative", "absolute"},
}};

class Maker {
public:
    explicit Maker(Dialect dialect)
        : builder_(
              GraphInfo{.dialect = dialect, .name = "bench", .opsets = {{Symbol("ai.onnx"), Attribute::integer(17)}}})
    {
    }

    std::size_t size() const { return builder_.graph().nodeCount(); }
    ValueId input() { return append({.kind = NodeKind::Input, .name = dialect() == Dialect::Concrete ? "x" : ""}); }

    ValueId call(Op op, ValueId a, ValueId b = {})
    {
        Node node{.op = Symbol(spellings.at(static_cast<std::size_t>(dialect())).at(op))};
        node.addPositional(a);
        if (op < Relu)
            node.addPositional(b);
        return append(std::move(node));
    }

    /// Returns the sum of all that nothing reads, so that no node is dead.
    Graph finish() &&
    {
        ValueId sum;
        for (ValueId id{0}, end{builder_.graph().valueCapacity()}; id < end; ++id.index) {
            if (builder_.graph().useCount(id) == 0)
                sum = sum ? call(Add, sum, id) : id;
        }
        Node output{.kind = NodeKind::Output};
        output.addPositional(sum);
        builder_.append(std::move(output));
        return std::move(builder_).finish();
    }

private:
    Dialect dialect() const { return builder_.graph().dialect(); }

    ValueId append(Node node)
    {
        const std::string name = (dialect() == Dialect::Fx ? "v" : "") + std::to_string(size() + 1);
        const ValueId result = builder_.addValue({name, Type::tensor(DType::F32, Shape{8, 8})});
        node.results = {result};
        builder_.append(std::move(node));
        return result;
    }

    GraphBuilder builder_;
};

} // namespace

Graph largeGraph(Outline outline, std::size_t nodes, Dialect dialect)
{
    Maker maker(dialect);
    std::mt19937 random(1);
    const ValueId first = maker.input();
    ValueId x = first;
    std::vector<ValueId> row(outline == Outline::Wide ? 500 : 12, first);
    while (maker.size() < (outline == Outline::Fan ? nodes * 2 / 3 : nodes)) {
        switch (outline) {
        case Outline::Layers: {
            const ValueId normal = maker.call(Mul, x, maker.call(Tanh, maker.call(Mul, x, x)));
            const ValueId query = maker.call(Matmul, normal, x);
            const ValueId gate = maker.call(Relu, maker.call(Add, maker.call(Matmul, query, normal), normal));
            x = maker.call(Add, x, maker.call(Matmul, maker.call(Mul, gate, query), gate));
            break;
        }
        case Outline::Irregular:
            x = maker.call(static_cast<Op>(random() % 5), row[random() % row.size()], x);
            row[maker.size() % row.size()] = x;
            break;
        case Outline::Chain:
            x = maker.call(Tanh, x);
            break;
        case Outline::Fan:
            x = maker.call(Matmul, x, first);
            maker.call(Relu, x);
            break;
        case Outline::Ladder: {
            const ValueId left = maker.call(Tanh, x);
            x = maker.call(Add, left, maker.call(Relu, x));
            break;
        }
        case Outline::Wide:
            for (std::size_t i = 0; i < row.size(); ++i)
                row[i] = maker.call(static_cast<Op>(random() % 5), row[i], row[std::min(i + 1, row.size() - 1)]);
            break;
        }
    }
    return std::move(maker).finish();
}

} // namespace fuselens::bench
