#include "core/formats/mlir/builder.h"

#include "core/base/limits.h"
#include "core/formats/mlir/branches.h"
#include "core/formats/mlir/locations.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/mlir/nests.h"
#include "core/formats/mlir/statement.h"
#include "core/ops/array/layout.h"
#include "core/ops/cells.h"
#include "core/ops/mlir/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

namespace fuselens::formats::mlir {

namespace {

void keep(Arguments& declared, std::string_view key, std::string text)
{
    if (!text.empty())
        setArgument(declared, key, Attribute::text(std::move(text)));
}

std::string wholeText(const Operation& operation)
{
    return operation.text + (operation.location.empty() ? "" : " ") + operation.location;
}

bool hasBody(const Operation& operation)
{
    return operation.regions.size() == 1 && !operation.regions.front().empty();
}

bool returns(const Operation& operation)
{
    const std::string_view name = operation.name;
    return operation.results.empty() && operation.regions.empty()
        && (name.ends_with(".return") || name.ends_with("yield") || isOneOf(name, "scf.condition scf.reduce"));
}

/// The symbol that a call or a `get_global` names.
std::string symbolNamedBy(const Operation& operation)
{
    const std::string_view rest = after(operation.text, "@");
    return std::string(rest.starts_with('"') ? before(rest.substr(1), "\"") : Scanner(rest).name("$.-"));
}

void collectCallees(const Operation& operation, std::set<std::string>& callees)
{
    if (operation.name.ends_with(".call"))
        callees.insert(symbolNamedBy(operation));
    for (const Region& region : operation.regions) {
        for (const BasicBlock& block : region) {
            for (const Operation& inner : block.operations)
                collectCallees(inner, callees);
        }
    }
}

/// Gives each mark of a kind its number's place in `order`; or, with no order, leaves only its '%'.
std::string withMarks(std::string_view text, char kind, const std::vector<std::size_t>& order)
{
    std::vector<std::size_t> places(order.size());
    for (std::size_t place = 0; place < order.size(); ++place)
        places[order[place]] = place;
    std::string made;
    for (std::size_t at = 0; (at = text.find('%')) != nowhere && at + 1 < text.size();) {
        const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 2), text.size());
        const auto number = static_cast<std::size_t>(parseInteger(text.substr(at + 2, end - at - 2)).value_or(-1));
        made += text[at + 1] != kind ? std::string(text.substr(0, end))
            : number < places.size() ? fmt::format("{}{}", text.substr(0, at + 2), places[number])
                                     : std::string(text.substr(0, at + 1));
        text.remove_prefix(end);
    }
    return made.append(text);
}

class Builder {
public:
    Builder(const std::vector<Member>& members, const Diagnostic& diagnostic, const Progress& progress)
        : members_(members), diagnostic_(diagnostic), progress_(progress)
    {
        for (const Member& member : members)
            symbols_.try_emplace(symbolOf(*member.operation), &member);
    }

    Graph build(const Module& outer) &&
    {
        GraphInfo info{.dialect = Dialect::Mlir};
        const Member* entry = entryOf();
        if (entry == nullptr)
            throw Error("the module holds no function with a body");
        const Operation& first = outer.operations.front();
        info.name =
            first.name == "builtin.module" && !symbolOf(first).empty() ? symbolOf(first) : symbolOf(*entry->operation);
        keep(info.declared, textKey, first.name == "builtin.module" ? wholeText(first) : "");
        keep(info.declared, aliasesKey, outer.aliasText);
        keep(info.declared, resourcesKey, outer.resources);
        keep(info.declared, cutShortKey, outer.isCutShort ? "The module is cut short." : "");
        buildFunction(*entry, Graph::root);

        std::vector<Attribute> others;
        for (const Member& member : members_) {
            if (!hasBody(*member.operation))
                others.push_back(Attribute::text(wholeText(*member.operation)));
        }
        // Callers tend to come last, and a function that one of them calls needs no place of its own.
        for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
            if (hasBody(*member->operation) && !built_.contains(&*member))
                keepUncalled(*member);
        }
        if (!others.empty())
            setArgument(info.declared, symbolsKey, Attribute::list(std::move(others)));
        if (const NodeId last = graph().last(); !diagnostic_.message.empty() && !isDiagnosed_ && last) {
            Node node = graph().node(last);
            keep(node.declared, diagnosticKey, diagnostic_.message);
            builder_.update(last, std::move(node));
        }
        builder_.setInfo(std::move(info));
        return std::move(builder_).finish();
    }

private:
    /// The names that a region defines.
    struct Scope {
        struct Binding {
            ValueId value;
            std::size_t block; ///< In the region.
        };

        const Region& region;
        Branches branches{region};
        std::size_t block = 0; ///< The one that is being built.
        std::unordered_map<std::string, Binding> names{};
    };
    struct Function {
        const Module& module;
        BlockId block;
        BufferVersions versions;
        std::deque<Scope> scopes{};
        std::size_t hiddenResults = 0;
    };

    const Graph& graph() const { return builder_.graph(); }

    /// `main`, or else the first function that nothing calls, a public one if there is any.
    const Member* entryOf() const
    {
        std::set<std::string> callees;
        for (const Member& member : members_)
            collectCallees(*member.operation, callees);
        const auto rank = [&](const Member& member) {
            const std::string name = symbolOf(*member.operation);
            return std::tuple(!hasBody(*member.operation), name != "main", callees.contains(name),
                              contains(member.operation->text, "private"));
        };
        const auto best = std::ranges::min_element(members_, {}, rank);
        return best != members_.end() && hasBody(*best->operation) ? &*best : nullptr;
    }

    void keepUncalled(const Member& member)
    {
        const std::string name = symbolOf(*member.operation);
        const BlockId body = builder_.addBlock({});
        buildFunction(member, body);
        Node holder{.kind = NodeKind::Parameter,
                    .op = Symbol(name),
                    .results = {builder_.addValue({"@" + name})},
                    .bodies = {body}};
        builder_.insert(std::move(holder), graph().output() ? graph().before(graph().output()) : graph().end());
    }

    void buildFunction(const Member& member, BlockId block)
    {
        built_.insert(&member);
        open_.insert(&member);
        Function function{*member.module, block, BufferVersions(builder_)};
        Function* const caller = std::exchange(function_, &function);
        buildRegion(member.operation->regions.front(), member.operation->parameters, block, !member.module->isCutShort);
        function_ = caller;
        open_.erase(&member);

        Block record = graph().block(block);
        record.name = Symbol(symbolOf(*member.operation));
        record.isolated = block != Graph::root;
        keep(record.declared, spellingKey, member.operation->name);
        keep(record.declared, textKey, wholeText(*member.operation));
        setArgument(record.declared, fingerprintKey, Attribute::integer(fingerprintOf(graph(), block)));
        builder_.update(block, std::move(record));
    }

    ValueId define(const std::string& name, std::string_view type, std::size_t block)
    {
        const ValueId value = builder_.addValue({name, typeAt(type)});
        function_->scopes.back().names.insert_or_assign(name, Scope::Binding{value, block});
        return value;
    }

    const Type& typeAt(std::string_view text)
    {
        const auto [known, isNew] = types_.try_emplace(std::string(text));
        return isNew ? known->second = typeOf(text, function_->module) : known->second;
    }

    /// `objection` gets a sentence if the definition does not dominate the use.
    ValueId valueNamed(const std::string& name, std::string& objection)
    {
        for (auto scope = function_->scopes.rbegin(); scope != function_->scopes.rend(); ++scope) {
            auto found = scope->names.find(name);
            found = found != scope->names.end()
                ? found
                : scope->names.find(name.ends_with("#0") ? name.substr(0, name.size() - 2) : name + "#0");
            if (found == scope->names.end())
                continue;
            if (const std::size_t block = found->second.block;
                block != scope->block && !scope->branches.dominates(block, scope->block))
                objection = fmt::format("%{} is defined in {}, which does not dominate this use.", name,
                                        scope->region[block].label);
            return found->second.value;
        }
        return define(name, {}, function_->scopes.back().block);
    }

    void buildRegion(const Region& region, const std::vector<Parameter>& parameters, BlockId block,
                     bool mayImplyReturn = true)
    {
        if (++depth_ > limits::nesting)
            throw Error(fmt::format("regions and calls nest past the limit of {}", limits::nesting));
        Scope& scope = function_->scopes.emplace_back(Scope{region});
        // A use may come ahead of its definition, so all values are made first.
        std::vector<std::vector<ValueId>> arguments(region.size()), results(region.size());
        std::vector<ValueId> exits(region.size());
        const bool hasHeading = !region.empty() && !region.front().label.empty();
        for (std::size_t index = 0; index < region.size(); ++index) {
            for (const Parameter& parameter : index > 0 || hasHeading ? region[index].parameters : parameters)
                arguments[index].push_back(define(parameter.name, parameter.type, index));
            for (const Operation& operation : region[index].operations) {
                for (const std::string& name : operation.results)
                    results[index].push_back(define(name, {}, index));
            }
            if (scope.branches.hasSuccessors(index))
                exits[index] =
                    builder_.addValue({fmt::format("branch{}{}", ops::mlir::versionMark, ++function_->hiddenResults),
                                       Type::other(Symbol("control"))});
        }
        for (const Parameter& parameter : region.empty() ? parameters : std::vector<Parameter>())
            builder_.append({.kind = NodeKind::Input, .results = {define(parameter.name, parameter.type, 0)}}, block);
        for (const std::size_t index : scope.branches.order()) {
            scope.block = index;
            buildHeading(scope, arguments[index], exits, block);
            for (auto next = results[index].begin(); const Operation& operation : region[index].operations) {
                const bool isLast = &operation == &region[index].operations.back();
                Node node{.kind = isLast && index == scope.branches.order().back() && returns(operation)
                              ? NodeKind::Output
                              : NodeKind::Call};
                node.results.assign(next, next + std::ssize(operation.results));
                next += std::ssize(operation.results);
                if (isLast && exits[index])
                    node.results.push_back(exits[index]);
                buildOperation(operation, std::move(node), block);
            }
        }
        if (!graph().output(block) && mayImplyReturn)
            builder_.append({.kind = NodeKind::Output, .declared = {{Symbol(impliedKey), Attribute::boolean(true)}}},
                            block);
        function_->scopes.pop_back();
        --depth_;
    }

    void buildHeading(const Scope& scope, const std::vector<ValueId>& arguments, const std::vector<ValueId>& exits,
                      BlockId block)
    {
        const BasicBlock& basic = scope.region[scope.block];
        if (scope.block > 0) {
            Node label{.op = Symbol(ops::mlir::blockLabel), .results = arguments, .scope = Symbol(basic.label)};
            for (const std::size_t predecessor : scope.branches.predecessors(scope.block))
                label.addPositional(exits[predecessor]);
            keep(label.declared, labelKey, basic.label);
            builder_.append(std::move(label), block);
            return;
        }
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            Node input{.kind = NodeKind::Input, .results = {arguments[index]}};
            keep(input.declared, textKey, index < basic.parameters.size() ? basic.parameters[index].location : "");
            builder_.append(std::move(input), block);
        }
        Block record = graph().block(block);
        keep(record.declared, labelKey, basic.label);
        builder_.update(block, std::move(record));
    }

    void buildOperation(const Operation& operation, Node node, BlockId block)
    {
        progress_.check();
        std::string objection;
        std::vector<std::string> types;
        for (const std::string& use : operation.uses) {
            node.operands.push_back(valueNamed(use, objection));
            types.push_back(graph().value(node.operands.back()).type.spelling.str());
        }
        const Statement statement(operation, function_->module, std::move(types));
        for (std::size_t index = 0; index < operation.results.size(); ++index)
            builder_.update(node.results[index], {operation.results[index], typeAt(statement.resultTypes[index])});
        if (node.kind == NodeKind::Call)
            node.op = Symbol(operation.name);
        const std::vector<std::size_t> order = addArguments(statement, node);
        addBodies(statement, node);
        addCalleeOrValue(statement, node);

        const Scope& scope = function_->scopes.back();
        locations_.place(operation.location, function_->module, node);
        if (scope.block > 0)
            node.scope = Symbol(scope.region[scope.block].label);
        if (block == function_->block && scope.region.size() == 1)
            addVersions(node);
        if (&operation == diagnostic_.operation) {
            isDiagnosed_ = true;
            objection = diagnostic_.message;
        }
        const std::string text = withMarks(wholeText(operation), 'u', order);
        keep(node.declared, textKey,
             statement.parameterOrder.empty() ? text : withMarks(text, 'a', statement.parameterOrder));
        keep(node.declared, spellingKey, node.op == operation.name ? "" : operation.name);
        keep(node.declared, diagnosticKey, std::move(objection));
        setArgument(node.declared, fingerprintKey, Attribute::integer(fingerprintOf(graph(), node)));
        builder_.append(std::move(node), block);
    }

    /// Returns the use that each slot holds.
    static std::vector<std::size_t> addArguments(const Statement& statement, Node& node)
    {
        const bool isKnown =
            node.kind == NodeKind::Call && ops::mlir::isKnown(node.op) && !statement.is("memref.get_global");
        std::vector<std::uint32_t> named;
        for (const Argument& attribute : isKnown ? statement.attributes : Arguments())
            attribute.value.collectSlots(named);
        std::vector<std::size_t> order = statement.operandOrder;
        order.resize(node.operands.size());
        if (statement.operandOrder.empty())
            std::iota(order.begin(), order.end(), 0);
        const std::set<std::uint32_t> distinct(named.begin(), named.end());
        const bool isSound =
            isKnown && distinct.size() == named.size() && (named.empty() || *distinct.rbegin() < order.size());
        if (isSound)
            std::erase_if(order, [&](std::size_t use) { return distinct.contains(static_cast<std::uint32_t>(use)); });
        for (const std::size_t use : order)
            node.arguments.push_back({{}, Attribute::operand(use)});
        if (isSound) {
            order.insert(order.end(), named.begin(), named.end());
            node.arguments.insert(node.arguments.end(), statement.attributes.begin(), statement.attributes.end());
        } else if (node.kind == NodeKind::Call) {
            // Nothing is known of what the text means, so any change to it is a change.
            setArgument(node.arguments, "written", Attribute::word(withMarks(textOf(statement.tokens), 'u', {})));
        }
        node.renumberOperands();
        return order;
    }

    void addBodies(const Statement& statement, Node& node)
    {
        const Operation& operation = statement.operation;
        std::vector<Parameter> parameters;
        for (std::size_t place = 0; place < operation.parameters.size(); ++place) {
            const std::size_t index = statement.parameterOrder.empty() ? place : statement.parameterOrder[place];
            parameters.push_back({operation.parameters[index].name, statement.parameterTypes[index]});
        }
        const bool sharesParameters = operation.name.ends_with("hlo.while");
        for (const Region& region : operation.regions) {
            const BlockId body = builder_.addBlock({Symbol(fmt::format("region{}", node.bodies.size()))});
            buildRegion(region, node.bodies.empty() || sharesParameters ? parameters : std::vector<Parameter>(), body);
            node.bodies.push_back(body);
        }
        if (!statement.impliedRegion.empty() && ops::mlir::isKnown(node.op)) {
            node.bodies.push_back(builder_.addBlock({Symbol("region0")}));
            buildRegion(parseRegion(statement.impliedRegion), {}, node.bodies.back());
        }
        if (!node.bodies.empty() && ops::mlir::isKnown(node.op)
            && (statement.is("affine.for scf.for") || statement.outputs > 0))
            setArgument(node.arguments, ops::mlir::summaryKey, Attribute::word(summaryOf(graph(), node)));
    }

    void addCalleeOrValue(const Statement& statement, Node& node)
    {
        const Operation& operation = statement.operation;
        const bool isCall = operation.name.ends_with(".call");
        const auto symbol =
            isCall || statement.is("memref.get_global") ? symbols_.find(symbolNamedBy(operation)) : symbols_.end();
        const Member* named = symbol != symbols_.end() ? symbol->second : nullptr;
        if (isCall && named != nullptr && hasBody(*named->operation) && !open_.contains(named) && node.bodies.empty()) {
            node.form = Form::Subroutine;
            node.op = Symbol(symbol->first);
            eraseArgument(node.arguments, "written");
            node.bodies.push_back(builder_.addBlock({}));
            buildFunction(*named, node.bodies.back());
        } else if (named != nullptr && !isCall) {
            const std::string_view text = named->operation->text;
            const bool isConstant = contains(text, " constant ") || contains(text, "constant,");
            setArgument(node.arguments, "written", Attribute::word(text)); // So that a change to the global is seen.
            const Tokens value = tokensOf(text.substr(std::min(text.find("= dense"), text.size())));
            addValue(isConstant && value.size() > 1 ? value[1] : "", *named->module, node);
        } else if (!statement.constant.empty()) {
            addValue(statement.constant, function_->module, node);
        }
    }

    void addValue(std::string_view text, const Module& module, Node& node)
    {
        constexpr double largestSplat = 4096;
        if (node.results.size() != 1 || !node.operands.empty() || text.empty())
            return;
        const Type& type = graph().value(node.result()).type;
        std::optional<Tensor> value = elementsOf(text, type, module);
        node.arguments.clear();
        if (!value) {
            setArgument(node.arguments, "written", Attribute::word(text));
        } else if (value->shape() != type.staticShape() && type.cellCount() > largestSplat) {
            setArgument(node.arguments, "splat", Attribute::tensor(*value));
        } else {
            const ops::Context evaluation = ops::plainEvaluation();
            if (value->shape() != type.staticShape() && ops::hasKernels(type.dtype))
                value = ops::expand(ops::Array::from(*value), ops::dimsOf(*type.staticShape())).toTensor();
            node.kind = NodeKind::Constant;
            setArgument(node.arguments, "value", Attribute::tensor(*value));
        }
    }

    void addVersions(Node& node)
    {
        const std::vector<ValueId> replaced = function_->versions.note(node, function_->block);
        for (std::size_t index = 0; index < replaced.size(); ++index)
            function_->scopes.back().names[std::string(ops::mlir::bufferName(graph().value(replaced[index])))].value =
                node.results[node.results.size() - replaced.size() + index];
    }

    const std::vector<Member>& members_;
    const Diagnostic& diagnostic_;
    const Progress& progress_;
    GraphBuilder builder_{GraphInfo{.dialect = Dialect::Mlir}};
    Locations locations_;
    std::map<std::string, const Member*> symbols_;
    std::set<const Member*> built_, open_;
    std::unordered_map<std::string, Type> types_;
    Function* function_ = nullptr;
    int depth_ = 0;
    bool isDiagnosed_ = false;
};

} // namespace

std::vector<Member> membersOf(const Module& module)
{
    std::vector<Member> members;
    for (const Operation& operation : module.operations) {
        if (operation.name != "builtin.module" || !hasBody(operation)) {
            members.push_back({&operation, &module});
            continue;
        }
        for (const Operation& inner : operation.regions.front().front().operations)
            members.push_back({&inner, &module});
    }
    return members;
}

Graph buildGraph(const Module& outer, const std::vector<Member>& members, const Diagnostic& diagnostic,
                 const Progress& progress)
{
    return Builder(members, diagnostic, progress).build(outer);
}

void read(TextDump& dump)
{
    Scanner line = dump.scanner();
    const auto isThere = [&](std::string_view marker) { return contains(line.rest(), marker); };
    if (std::ranges::none_of(
            std::array{".func ", ".func\"", "module {", "module @", "module attributes", "builtin.module"}, isThere))
        return;
    for (std::size_t start = 0; line.skipBlanks(), !line.atEnd();) {
        if (opensModule(line)) {
            const std::size_t opening = line.offset();
            line.seek(start);
            dump.readOne(opening, [&] {
                const Module module = parseModule(line, false, dump.progress());
                return buildGraph(module, membersOf(module), {}, dump.progress());
            });
            start = line.offset();
            if (line.offset() > opening)
                continue;
            line.seek(opening);
        }
        const bool leadsIn = seesAlias(line) || line.sees("//") || line.line().empty();
        line.nextLine();
        start = leadsIn ? start : line.offset();
    }
}

} // namespace fuselens::formats::mlir
