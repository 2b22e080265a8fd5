#include "core/formats/hlo/hlo.h"
#include "core/formats/hlo/places.h"
#include "core/formats/hlo/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace fuselens::formats::hlo {

namespace {

/// Attributes that name computations, in the order of a node's bodies.
constexpr auto calleeKeys =
    std::to_array<std::string_view>({"condition", "body", "select", "scatter", "true_computation", "false_computation",
                                     "branch_computations", "calls", "to_apply", "called_computations"});

bool changesNoValue(std::string_view opcode, std::string_view key)
{
    return isOneOf(key,
                   "metadata sharding frontend_attributes statistics control-predecessors kind origin original_value "
                   "operand_precision indices_are_sorted unique_indices is_stable channel_id parameter_replication "
                   "output_to_operand_aliasing operand_layout_constraints api_version schedule result_accuracy "
                   "is_composite")
        || (key == "backend_config" && opcode != "custom-call");
}

struct Instruction {
    std::string_view name, type, opcode, literal;
    std::vector<std::string_view> operands{};
    std::vector<std::pair<std::string_view, std::string_view>> attributes{};
};

struct Computation {
    std::string_view name, suffix{};
    std::vector<Instruction> instructions{};
    std::optional<std::size_t> root{};
    bool isWhole = false, isCalled = false, isOpen = false;
};

bool opensModule(Scanner scanner)
{
    return scanner.eatWord("HloModule");
}

class Reader {
public:
    Reader(TextDump& dump, Scanner& scanner) : dump_(dump), scanner_(scanner) {}

    Graph read() &&
    {
        GraphInfo info{.dialect = Dialect::Hlo};
        if (scanner_.eatWord("HloModule")) {
            info.name = readName(scanner_);
            const std::size_t start = scanner_.offset();
            readAttributes();
            setArgument(info.declared, headerKey, Attribute::text(oneLine(trimmed(scanner_.since(start)))));
        }
        if (const std::string_view tables = places_.readTables(scanner_); !tables.empty())
            setArgument(info.declared, tablesKey, Attribute::text(std::string(tables)));
        try {
            while (seesComputation())
                readComputation();
        } catch (const SyntaxError&) {
            if (computations_.empty() || contains(scanner_.rest(), "\n}")
                || (contains(scanner_.rest(), "ROOT ") && contains(after(scanner_.rest(), "\n"), "}")))
                throw;
        }
        if (computations_.empty())
            scanner_.fail("a computation");
        Computation& entry = computations_[entry_.value_or(computations_.size() - 1)];
        if (!entry.isWhole)
            setArgument(info.declared, cutShortKey,
                        Attribute::text(fmt::format("The module is cut short, in {}.", entry.name)));
        builder_.update(Graph::root, blockOf(entry, false));
        build(entry, Graph::root, 0);
        keepUncalled();
        setArgument(info.declared, signatureKey, Attribute::text(signatureOf(builder_.graph())));
        builder_.setInfo(std::move(info));
        return std::move(builder_).finish();
    }

private:
    bool seesComputation()
    {
        Scanner ahead = scanner_;
        skipGaps(ahead);
        if (ahead.eatWord("ENTRY"))
            return true;
        ahead.eat("%");
        const std::string_view name = ahead.name(".-");
        return !name.empty() && name != "HloModule"
            && (ahead.sees("{") || (ahead.sees("(") && contains(ahead.line(), "->")));
    }

    std::vector<std::pair<std::string_view, std::string_view>> readAttributes()
    {
        std::vector<std::pair<std::string_view, std::string_view>> attributes;
        for (Scanner ahead = scanner_; skipGaps(ahead), ahead.eat(","); ahead = scanner_) {
            scanner_ = ahead;
            const std::string_view key = readName(scanner_);
            scanner_.expect("=");
            skipGaps(scanner_);
            if (attributes.emplace_back(key, readBalanced(scanner_)).second.empty())
                scanner_.fail(fmt::format("the value of {}", key));
        }
        return attributes;
    }

    void readComputation()
    {
        skipGaps(scanner_);
        const bool isEntry = scanner_.eatWord("ENTRY");
        const std::string_view name = readName(scanner_);
        entry_ = isEntry ? computations_.size() : entry_;
        byName_[name] = computations_.size();
        Computation& computation = computations_.emplace_back(Computation{name});
        if (scanner_.sees("(")) {
            readTypeText(scanner_);
            skipGaps(scanner_);
            scanner_.expect("->");
            readTypeText(scanner_);
        }
        skipGaps(scanner_);
        scanner_.expect("{");
        for (skipGaps(scanner_); !scanner_.eat("}"); skipGaps(scanner_)) {
            dump_.report(scanner_);
            const bool isRoot = scanner_.eatWord("ROOT");
            computation.instructions.push_back(readInstruction());
            computation.root = isRoot ? computation.instructions.size() - 1 : computation.root;
        }
        const std::size_t start = scanner_.offset();
        readAttributes();
        computation.suffix = trimmed(scanner_.since(start));
        computation.isWhole = true;
    }

    Instruction readInstruction()
    {
        Instruction read{readName(scanner_), {}, {}, {}};
        skipGaps(scanner_);
        scanner_.expect("=");
        read.type = readTypeText(scanner_);
        read.opcode = readName(scanner_);
        scanner_.expect("(");
        const bool takesLiteral = read.opcode == "constant" || read.opcode == "parameter";
        for (skipGaps(scanner_); !scanner_.eat(")"); skipGaps(scanner_)) {
            if (takesLiteral && read.literal.empty()) {
                if ((read.literal = readBalanced(scanner_)).empty())
                    scanner_.fail("a literal");
                continue;
            }
            if (!read.operands.empty() || takesLiteral)
                scanner_.expect(",");
            skipGaps(scanner_);
            if (seesType(scanner_))
                readTypeText(scanner_);
            read.operands.push_back(readName(scanner_));
        }
        read.attributes = readAttributes();
        return read;
    }

    static Block blockOf(const Computation& computation, bool isolated)
    {
        Block block{Symbol(computation.name), isolated};
        if (!computation.suffix.empty())
            setArgument(block.declared, attributesKey, Attribute::text(std::string(computation.suffix)));
        return block;
    }

    const Type& typeAt(std::string_view text)
    {
        const auto [known, isNew] = types_.try_emplace(text);
        return isNew ? known->second = typeOf(dump_.scanner().within(text)) : known->second;
    }

    BlockId copyOf(Computation& computation, std::size_t depth)
    {
        const BlockId block = builder_.addBlock(blockOf(computation, true));
        build(computation, block, depth + 1);
        return block;
    }

    void build(Computation& computation, BlockId block, std::size_t depth)
    {
        scanner_.requireDepth(depth);
        if (std::exchange(computation.isOpen, true))
            throw Error(fmt::format("the computation {} calls itself", computation.name));
        computation.isCalled = true;
        std::unordered_map<std::string_view, ValueId> values;
        std::vector<std::pair<const Instruction*, ValueId>> order;
        for (const Instruction& each : computation.instructions) {
            order.emplace_back(&each, builder_.addValue({std::string(each.name), typeAt(each.type)}));
            values.try_emplace(each.name, order.back().second);
        }
        const ValueId root = order.empty() ? ValueId() : order[computation.root.value_or(order.size() - 1)].second;
        std::ranges::stable_sort(order, {}, [](const auto& each) {
            return each.first->opcode == "parameter" ? parseInteger(each.first->literal).value_or(0)
                                                     : std::numeric_limits<std::int64_t>::max();
        });
        for (const auto& [instruction, result] : order) {
            dump_.report(scanner_);
            Node node{.op = Symbol(instruction->opcode), .results = {result}};
            for (const std::string_view name : instruction->operands) {
                const auto [operand, isMissing] = values.try_emplace(name);
                node.addPositional(isMissing ? operand->second = builder_.addValue({std::string(name)})
                                             : operand->second);
            }
            addAttributes(*instruction, node, depth);
            addKind(*instruction, node);
            builder_.append(std::move(node), block);
        }
        if (root && computation.isWhole) {
            Node output{.kind = NodeKind::Output};
            output.addPositional(root);
            builder_.append(std::move(output), block);
        }
        computation.isOpen = false;
    }

    void addAttributes(const Instruction& instruction, Node& node, std::size_t depth)
    {
        std::string kept, keys;
        for (const auto& [key, text] : instruction.attributes) {
            if (key == "metadata")
                places_.place(text, node);
            if (key == "backend_config" && instruction.opcode == "while"
                && contains(text, "\"known_trip_count\":{\"n\":\""))
                setArgument(node.arguments, "known_trip_count", attributeOf(before(after(text, "{\"n\":\""), "\"")));
            if (changesNoValue(instruction.opcode, key))
                kept.append(", ").append(key).append("=").append(text);
            else if (std::ranges::count(calleeKeys, key) == 0)
                node.arguments.push_back({Symbol(key), attributeOf(text)});
        }
        for (const std::string_view key : calleeKeys) {
            const auto given =
                std::ranges::find(instruction.attributes, key, [](const auto& each) { return each.first; });
            if (given == instruction.attributes.end())
                continue;
            const std::string_view text = given->second;
            for (const std::string_view name : splitItems(text.starts_with('{') ? before(text.substr(1), "}") : text)) {
                const auto callee = byName_.find(name.substr(name.starts_with('%') ? 1 : 0));
                if (callee == byName_.end()) {
                    kept.append(", ").append(key).append("=").append(text);
                    break;
                }
                node.bodies.push_back(copyOf(computations_[callee->second], depth));
                appendItem(keys, key, " ");
            }
        }
        if (!kept.empty())
            node.declared.push_back({Symbol(attributesKey), Attribute::text(std::move(kept))});
        if (!keys.empty())
            node.declared.push_back({Symbol(calleesKey), Attribute::text(std::move(keys))});
    }

    void addKind(const Instruction& instruction, Node& node) const
    {
        const std::string_view opcode = instruction.opcode;
        const Type& type = builder_.graph().value(node.result()).type;
        const auto imply = [&](std::string_view name, const std::optional<std::vector<std::int64_t>>& numbers) {
            if (isImplied(opcode, name) && numbers)
                setArgument(node.arguments, name, Attribute::integers(*numbers));
        };
        if (opcode == "parameter") {
            node.kind = NodeKind::Input;
            node.op = {};
        } else if (opcode == "constant") {
            const std::optional<Tensor> value = literalOf(instruction.literal, type);
            // What cannot be held as a tensor stays a call that nothing is known of.
            node.kind = value && (value->hasData() || contains(instruction.literal, "...")) ? NodeKind::Constant
                                                                                            : NodeKind::Call;
            setArgument(node.arguments, node.kind == NodeKind::Constant ? "value" : literalKey,
                        node.kind == NodeKind::Constant ? Attribute::tensor(*value)
                                                        : Attribute::word(instruction.literal));
        } else if (node.bodies.size() == 1 && (opcode == "fusion" || opcode == "call")) {
            node.form = opcode == "fusion" ? Form::Group : Form::Subroutine;
        } else if (opcode == "custom-call" && type.elements.size() == 2 && type.elements[0].staticShape()
                   && findArgument(node.arguments, "custom_call_target") != nullptr
                   && findArgument(node.arguments, "custom_call_target")->asText() == "TopK"
                   && !type.elements[0].shape->empty()) {
            setArgument(node.arguments, "k", Attribute::integer(type.elements[0].staticShape()->back()));
        } else if (isImplied(opcode, "shape") || isImplied(opcode, "dtype")) {
            // An extent that is only bounded, or a dtype that is not known, leaves the call unknown and not wrong.
            if (!type.staticShape() || type.dtype == DType::Unknown)
                setArgument(node.arguments, literalKey, Attribute::word(type.spelling.view()));
            imply("shape", type.staticShape());
            imply("layout", layoutOf(type));
            imply("operand_layout",
                  node.operands.empty() ? std::nullopt : layoutOf(builder_.graph().value(node.operands[0]).type));
            if (isImplied(opcode, "dtype"))
                setArgument(node.arguments, "dtype", Attribute::word(infoOf(type.dtype).torchName));
        }
    }

    /// A computation that nothing calls hangs on a parameter of the entry, ahead of the return.
    void keepUncalled()
    {
        for (auto computation = computations_.rbegin(); computation != computations_.rend(); ++computation) {
            if (computation->isCalled)
                continue;
            const Graph& graph = builder_.graph();
            Node holder{.kind = NodeKind::Parameter,
                        .op = Symbol(computation->name),
                        .results = {builder_.addValue({fmt::format("uncalled.{}", computation->name)})},
                        .bodies = {copyOf(*computation, 0)}};
            builder_.insert(std::move(holder), graph.output() ? graph.before(graph.output()) : graph.end());
        }
    }

    TextDump& dump_;
    Scanner& scanner_;
    GraphBuilder builder_{GraphInfo{.dialect = Dialect::Hlo}};
    Places places_;
    std::deque<Computation> computations_;
    std::optional<std::size_t> entry_;
    std::unordered_map<std::string_view, std::size_t> byName_;
    std::unordered_map<std::string_view, Type> types_;
};

} // namespace

void read(TextDump& dump)
{
    Scanner whole = dump.scanner();
    if (contains(whole.rest(), "HloModule ")) {
        dump.readEach("HloModule ", opensModule, [&](Scanner& scanner) { return Reader(dump, scanner).read(); });
    } else if (whole.rest().starts_with("ENTRY ") || contains(whole.rest(), "\nENTRY ")) {
        dump.readOne(0, [&] { return Reader(dump, whole).read(); });
    }
}

} // namespace fuselens::formats::hlo
