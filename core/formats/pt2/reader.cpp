#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/formats/fx/annotations.h"
#include "core/formats/fx/autocast.h"
#include "core/formats/fx/scopes.h"
#include "core/formats/places.h"
#include "core/formats/properties.h"
#include "core/formats/pt2/archive.h"
#include "core/formats/pt2/pt2.h"
#include "core/formats/pt2/schema.h"
#include "core/formats/text/strings.h"
#include "core/formats/value_table.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <deque>
#include <unordered_set>

namespace fuselens::formats {

namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, std::string_view key)
{
    static const Json nothing;
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

const std::string& text(const Json& json)
{
    return json.get_ref<const std::string&>();
}

/// The schema's unions are objects of one member.
std::pair<std::string_view, const Json&> tagged(const Json& json)
{
    if (!json.is_object() || json.empty())
        throw Error("the program's JSON has an argument of no kind");
    return {json.begin().key(), json.begin().value()};
}

/// The name of the value that an argument stands for, or empty.
std::string_view nameIn(const Json& json)
{
    const Json* at = &json;
    for (int depth = 0; depth < 3 && at->is_object() && !at->empty(); ++depth) {
        for (const std::string_view key : {"name", "as_name"}) {
            if (member(*at, key).is_string() && !at->contains("graph"))
                return text(member(*at, key));
        }
        at = &at->begin().value();
    }
    return {};
}

std::string sizeText(const Json& size)
{
    const auto [tag, content] = tagged(size);
    if (tag == "as_expr")
        return sizeExpression(text(content.at("expr_str")));
    return content.is_primitive() ? content.dump() : "?";
}

/// Reads one graph of the program into one block.
class GraphReader {
public:
    GraphReader(GraphBuilder& builder, const Json& graph, BlockId block, const Progress& progress, int depth)
        : builder_(builder), graph_(graph), block_(block), progress_(progress), depth_(depth)
    {
    }

    void read(const Json& inputSpecs)
    {
        auto spec = inputSpecs.begin();
        for (const Json& input : graph_.at("inputs"))
            readInput(input, spec != inputSpecs.end() ? &*spec++ : nullptr);
        for (const Json& node : graph_.at("nodes")) {
            for (const Json& output : node.at("outputs"))
                taken_.insert(nameIn(output));
        }
        for (const Json& node : graph_.at("nodes")) {
            progress_.check();
            readNode(node);
        }
        Node output{.kind = NodeKind::Output};
        std::vector<Attribute> leaves;
        for (const Json& leaf : graph_.at("outputs"))
            leaves.push_back(argument(leaf, output, depth_));
        const bool bare = leaves.size() == 1 && member(graph_, "is_single_tensor_return") == true;
        output.arguments.push_back({{}, bare ? leaves.front() : Attribute::tuple(std::move(leaves))});
        builder_.append(std::move(output), block_);
    }

private:
    void readInput(const Json& input, const Json* spec)
    {
        Node node{.kind = NodeKind::Input};
        std::string_view name = nameIn(input);
        if (spec != nullptr) {
            const auto [role, details] = tagged(*spec);
            node.lifted = isOneOf(role, "parameter buffer tensor_constant");
            if (node.lifted)
                node.declared.push_back(
                    {Symbol(fx::pathKey), Attribute::text(text(details.at(fmt::format("{}_name", role))))});
            if (role == "constant_input")
                name = text(details.at("name"));
        }
        taken_.insert(name);
        append(std::move(node), name.empty() ? freshName("arg") : name);
    }

    void readNode(const Json& json)
    {
        const std::string_view target = text(json.at("target"));
        Node node{.op = Symbol(target.starts_with("_operator.") ? target.substr(1) : target)};
        if (const Json& trace = member(member(json, "metadata"), "stack_trace"); trace.is_string()) {
            node.source = sourceOfStackTrace(text(trace));
            node.declared.push_back({Symbol(stackTraceKey), Attribute::text(std::string(text(trace)))});
        }
        if (const Json& stack = member(member(json, "metadata"), "nn_module_stack"); stack.is_string())
            node.scope = scopeOfModuleStack(text(stack));

        const bool isHigherOrder = contains(target, "higher_order");
        constexpr int keywordKind = 2;
        for (const Json& input : json.at("inputs")) {
            // Before the schema had kinds it left out defaults, so only a name says which argument is meant.
            const Json& kind = member(input, "kind");
            const bool named =
                kind.is_null() ? target.starts_with("torch.ops.") && !node.arguments.empty() : kind == keywordKind;
            Attribute value = argument(input.at("arg"), node, depth_);
            if (isHigherOrder && value.isSequence())
                value = Attribute::nest(Attribute::Kind::Tuple, value.items());
            node.arguments.push_back({Symbol(named ? text(input.at("name")) : ""), value});
        }

        const Json& outputs = json.at("outputs");
        const bool returnsTuple = isHigherOrder && member(json, "is_hop_single_tensor_return") != true;
        if (outputs.size() == 1 && !returnsTuple && !nameIn(outputs.front()).empty()) {
            append(std::move(node), nameIn(outputs.front()));
            return;
        }
        const std::vector<std::string_view> pieces = split(target, '.');
        const Node origin{.scope = node.scope, .source = node.source};
        const ValueId whole = append(std::move(node), freshName(pieces[std::min<std::size_t>(pieces.size() - 1, 3)]));
        const bool isOneList = outputs.size() == 1 && tagged(outputs.front()).second.is_array();
        select(whole, isOneList ? tagged(outputs.front()).second : outputs, origin, true);
    }

    /// The file names a node's results, where the graph had a getitem for each that is used.
    void select(ValueId whole, const Json& results, const Node& origin, bool mayNest)
    {
        std::int64_t index = 0;
        for (const Json& result : results) {
            Node node = origin;
            node.op = Symbol("operator.getitem");
            node.addPositional(whole);
            node.arguments.push_back({{}, Attribute::integer(index++)});
            if (const std::string_view name = nameIn(result); !name.empty() && !contains(name, "_unused_"))
                append(std::move(node), name);
            else if (mayNest && tagged(result).second.is_array())
                select(append(std::move(node), freshName("getitem")), tagged(result).second, origin, false);
        }
    }

    Attribute argument(const Json& json, Node& node, int depth)
    {
        if (depth > limits::nesting)
            throw Error(fmt::format("nesting is past the limit of {} levels", limits::nesting));
        if (json.is_array()) {
            std::vector<Attribute> items;
            for (const Json& item : json)
                items.push_back(argument(item, node, depth + 1));
            return Attribute::list(std::move(items));
        }
        if (json.is_boolean())
            return Attribute::boolean(json.get<bool>());
        if (json.is_number())
            return json.is_number_float() ? Attribute::real(json.get<double>())
                                          : Attribute::integer(json.get<std::int64_t>());
        if (json.is_string())
            return Attribute::text(text(json));
        if (const std::string_view name = nameIn(json); !name.empty())
            return node.addOperand(values_.use(name));
        return json.is_null() ? Attribute() : taggedArgument(json, node, depth + 1);
    }

    Attribute taggedArgument(const Json& json, Node& node, int depth)
    {
        const auto [tag, content] = tagged(json);
        if (tag == "as_none")
            return {};
        if (tag == "as_float" && content.is_string())
            return Attribute::real(parseReal(text(content)).value_or(0));
        if (isOneOf(tag, "as_scalar_type as_layout as_memory_format"))
            return wordOfSchemaCode(tag, content.get<std::int64_t>());
        if (tag == "as_operator")
            return Attribute::word(text(content));
        if (tag == "as_complex")
            return Attribute::word(
                fmt::format("{}{:+}j", content.at("real").get<double>(), content.at("imag").get<double>()));
        if (tag == "as_graph")
            return node.addOperand(nestedGraph(content, depth));
        if (tag != "as_device" && tag != "as_string_to_argument")
            return argument(content, node, depth);

        Arguments entries;
        for (const std::string_view key : {"type", "index"}) {
            if (tag == "as_device" && !member(content, key).is_null())
                entries.push_back({Symbol(key), argument(member(content, key), node, depth)});
        }
        for (auto entry = content.begin(); tag != "as_device" && entry != content.end(); ++entry) {
            entries.push_back({{}, Attribute::text(entry.key())});
            entries.push_back({{}, argument(entry.value(), node, depth)});
        }
        return tag == "as_device" ? Attribute::nest(Attribute::Kind::Call, std::move(entries), Symbol("device"))
                                  : Attribute::nest(Attribute::Kind::Dict, std::move(entries));
    }

    ValueId nestedGraph(const Json& json, int depth)
    {
        const Symbol name(text(json.at("name")));
        const BlockId body = builder_.addBlock({name, true});
        GraphReader(builder_, json.at("graph"), body, progress_, depth).read({});
        return append({.kind = NodeKind::Parameter, .op = name, .bodies = {body}}, freshName(name.view()));
    }

    Type typeOf(std::string_view name) const
    {
        if (const Json& tensor = member(member(graph_, "tensor_values"), name); !tensor.is_null()) {
            Shape shape;
            for (const Json& size : tensor.at("sizes"))
                shape.push_back(fx::extentOf(sizeText(size)));
            return Type::tensor(dtypeOfSchemaCode(tensor.at("dtype").get<std::int64_t>()), std::move(shape));
        }
        for (const auto& [table, dtype] :
             {std::pair("sym_int_values", DType::I64), std::pair("sym_bool_values", DType::Bool),
              std::pair("sym_float_values", DType::F64)}) {
            if (const Json& size = member(member(graph_, table), name); !size.is_null()) {
                Type type = Type::scalar(dtype);
                type.spelling = Symbol(fmt::format("Sym({})", sizeText(size)));
                return type;
            }
        }
        return {};
    }

    std::string_view freshName(std::string_view base)
    {
        std::string name(base);
        for (std::size_t& count = counts_[name]; taken_.contains(name) || values_.find(name)
             || !member(member(graph_, "tensor_values"), name).is_null() || name.empty();)
            name = fmt::format("{}_{}", base, ++count);
        return madeNames_.emplace_back(std::move(name));
    }

    ValueId append(Node node, std::string_view name)
    {
        const ValueId result = values_.define(name, typeOf(name));
        node.results = {result};
        builder_.append(std::move(node), block_);
        return result;
    }

    GraphBuilder& builder_;
    const Json& graph_;
    BlockId block_;
    const Progress& progress_;
    int depth_;
    ValueTable values_{builder_};
    std::unordered_set<std::string_view> taken_;
    std::unordered_map<std::string, std::size_t> counts_;
    std::deque<std::string> madeNames_;
};

/// Finds each lifted input's tensor in the archive's "weights" and "constants".
class WeightReader {
public:
    WeightReader(Archive& archive, const std::string& root, const std::string& model, const Progress& progress)
        : archive_(archive), progress_(progress)
    {
        for (const std::string_view kind : {"weights", "constants"}) {
            const std::string folder = fmt::format("{}data/{}/", root, kind);
            if (const std::string name = fmt::format("{}{}_{}_config.json", folder, model, kind);
                archive.contains(name))
                configs_.emplace_back(folder, Json::parse(archive.read(name, progress)));
        }
    }

    void attach(GraphBuilder& builder, std::vector<std::string>& notices)
    {
        std::vector<std::string> unread;
        for (const NodeId id : inputsOf(builder.graph())) {
            Node node = builder.graph().node(id);
            const Attribute* key = findArgument(node.declared, fx::pathKey);
            const std::string path(key != nullptr ? key->asText().value_or("") : "");
            try {
                if (const std::optional<Tensor> tensor = read(path)) {
                    node.arguments = {{Symbol("value"), Attribute::tensor(*tensor)}};
                    builder.update(id, std::move(node));
                } else if (key != nullptr) {
                    unread.push_back(path);
                }
            } catch (const Error& error) {
                notices.push_back(fmt::format("The weight {} was left unread: {}.", path, error.cause()));
            }
        }
        if (!unread.empty())
            notices.push_back(fmt::format("Pickled or missing weights were left unread: {}.", listed(unread)));
    }

private:
    std::optional<Tensor> read(const std::string& path)
    {
        for (const auto& [folder, config] : configs_) {
            const Json& entry = member(member(config, "config"), path);
            if (entry.is_null() || member(entry, "use_pickle") == true)
                continue;
            auto& storage = storages_[folder + text(entry.at("path_name"))];
            if (!storage)
                storage =
                    std::make_shared<const std::string>(archive_.read(folder + text(entry.at("path_name")), progress_));
            const Json& meta = entry.at("tensor_meta");
            return viewOf(storage, dtypeOfSchemaCode(meta.at("dtype").get<std::int64_t>()), integers(meta.at("sizes")),
                          integers(meta.at("strides")), meta.at("storage_offset").at("as_int").get<std::int64_t>());
        }
        return std::nullopt;
    }

    static Tensor::Extents integers(const Json& sizes)
    {
        Tensor::Extents extents;
        for (const Json& size : sizes)
            extents.push_back(size.at("as_int").get<std::int64_t>());
        return extents;
    }

    Archive& archive_;
    const Progress& progress_;
    std::deque<std::pair<std::string, Json>> configs_;
    std::map<std::string, std::shared_ptr<const std::string>> storages_;
};

[[noreturn]] void throwUnreadable(const Json::exception& failure)
{
    throw Error(fmt::format("the JSON is not as torch.export writes it: {}", after(failure.what(), "] ")));
}

} // namespace

bool looksLikeZip(std::string_view bytes)
{
    return bytes.starts_with("PK\x03\x04");
}

Graph readExportedJson(std::string_view json, const Progress& progress)
try {
    const Json program = Json::parse(json);
    const Json& module = program.at("graph_module");
    GraphBuilder builder;
    GraphReader(builder, module.at("graph"), Graph::root, progress, 0)
        .read(member(member(module, "signature"), "input_specs"));
    fx::assignScopes(builder);
    fx::markAutocast(builder);
    return std::move(builder).finish();
} catch (const Json::exception& failure) {
    throwUnreadable(failure);
}

Dump readPt2(std::string_view bytes, const Progress& progress)
try {
    Archive archive(bytes);
    Dump dump{"pt2", {}, {}};
    for (const std::string& name : archive.names()) {
        const std::string_view file = std::string_view(name).substr(name.rfind('/') + 1);
        const std::string_view folder = std::string_view(name).substr(0, name.size() - file.size());
        constexpr std::string_view models = "models/";
        const bool isOldLayout = file == "serialized_exported_program.json";
        if (!isOldLayout && !(folder.ends_with(models) && file.ends_with(".json") && !contains(folder, "extra/")))
            continue;
        const std::string model(before(file, ".json"));
        const std::string root(folder.substr(0, folder.size() - (isOldLayout ? 0 : models.size())));
        GraphBuilder builder(readExportedJson(archive.read(name, progress), progress));
        WeightReader(archive, root, model, progress).attach(builder, dump.notices);
        dump.graphs.push_back({model, 0, std::move(builder).finish()});
    }
    if (dump.graphs.empty())
        throw Error(
            "the archive holds no program of torch.export. What torch.save and torch.jit.save write is pickled, "
            "and is never loaded: print the model's graph and open that");
    return dump;
} catch (const Json::exception& failure) {
    throwUnreadable(failure);
}

} // namespace fuselens::formats
