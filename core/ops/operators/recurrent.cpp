// Recurrent layers.
#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/open_settings.h"
#include "core/ops/operators/activations.h"
#include "core/ops/operators/rules.h"

#include <array>
#include <utility>

namespace fuselens::ops {

namespace {

/// One direction of one layer.
struct Layer {
    std::string_view kind; ///< "rnn", "gru" or "lstm"
    Array weight, recurrence;
    std::optional<Array> bias{}, recurrentBias{}, peepholes{};
    /// Where each gate lies among the rows: input, forget, cell and output; or reset, update and new.
    std::array<int, 4> gates{0, 1, 2, 3};
    std::array<std::string, 3> activations{"Sigmoid", "Tanh", "Tanh"};
    bool resetsAfterProduct = true;
    bool reversed = false;
};

struct State {
    Array hidden, cell;
};

/// `driven` is the input's share of each gate.
State advance(const Layer& layer, const Array& driven, const State& state)
{
    const Dim size = layer.recurrence.dim(1);
    const auto part = [&](const Array& all, int gate) { return narrow(all, -1, size * layer.gates[gate], size); };
    const auto apply = [&](int which, const Array& values) { return activate(values, layer.activations[which], {}); };
    const Array fed = linear(state.hidden, layer.recurrence, layer.recurrentBias);
    const Array total = driven + fed;
    if (layer.kind == "rnn")
        return {apply(0, total), state.cell};
    if (layer.kind == "gru") {
        const Array reset = apply(0, part(total, 0));
        const Array update = apply(0, part(total, 1));
        const Array recalled = layer.resetsAfterProduct
            ? reset * part(fed, 2)
            : part(linear(reset * state.hidden, layer.recurrence, layer.recurrentBias), 2);
        return {(1 - update) * apply(1, part(driven, 2) + recalled) + update * state.hidden, state.cell};
    }
    const auto gate = [&](int which, const Array& cell) {
        return apply(0,
                     layer.peepholes ? part(total, which) + part(*layer.peepholes, which) * cell : part(total, which));
    };
    const Array cell = gate(1, state.cell) * state.cell + gate(0, state.cell) * apply(1, part(total, 2));
    return {gate(3, cell) * apply(2, cell), cell};
}

/// `input` is [time, batch, features]. Returns the hidden state at each time, and leaves the last in `state`.
Array runLayer(const Layer& layer, const Array& input, State& state, const std::optional<Array>& lengths)
{
    const Array driven = linear(input, layer.weight, layer.bias);
    const Array outputs =
        Array::blank(input.dtype(), {input.dim(0), input.dim(1), layer.recurrence.dim(1)}, context().evaluating());
    countMatrixFlops(input.dim(0) * input.dim(1) * layer.recurrence.count() * 2);
    const std::int64_t steps = context().evaluating() ? input.dim(0).number() : 0;
    for (std::int64_t i = 0; i < steps; ++i) {
        const std::int64_t time = layer.reversed ? steps - 1 - i : i;
        const State next = advance(layer, select(driven, 0, time), state);
        const Array active = lengths ? unsqueeze(*lengths > time, 1) : Array(1);
        state = {where(active, next.hidden, state.hidden), where(active, next.cell, state.cell)};
        assign(select(outputs, 0, time), where(active, next.hidden, 0));
    }
    if (!context().evaluating())
        state = {state.hidden.withoutCells(), state.cell.withoutCells()};
    return outputs;
}

Layer onnxLayer(const Args& args, int direction)
{
    Layer layer{args.call().name(), select(args.tensor("weight"), 0, direction),
                select(args.tensor("recurrence"), 0, direction)};
    if (args.given("bias")) {
        const Array both = unflatten(select(args.tensor("bias"), 0, direction), 0, {2, -1});
        layer.bias = select(both, 0, 0);
        layer.recurrentBias = select(both, 0, 1);
    }
    if (args.given("peepholes"))
        layer.peepholes = select(args.tensor("peepholes"), 0, direction);
    const std::size_t count = layer.kind == "rnn" ? 1 : (layer.kind == "gru" ? 2 : 3);
    layer.gates = count == 2 ? std::array{1, 0, 2, 3} : std::array{0, 2, 3, 1};
    layer.activations[0] = count == 1 ? "Tanh" : "Sigmoid";
    for (std::size_t i = 0; args.given("activations") && i < count; ++i)
        layer.activations[i] =
            itemAt(args["activations"].items(), static_cast<std::int64_t>(direction * count + i), "activation")
                .string();
    layer.resetsAfterProduct = args.flag("linear_before_reset");
    layer.reversed = direction == 1 || args.text("direction") == "reverse";
    return layer;
}

Datum onnxRecurrent(const Args& args)
{
    if (args.flag("input_forget"))
        unsupported("coupled input and forget gates");
    const auto timeFirst = [&](const Array& array) {
        return args.flag("batch_first") ? transpose(array, 0, 1) : array;
    };
    const Array input = timeFirst(args.input());
    Arrays outputs, hiddens, cells;
    for (int direction = 0; direction < (args.text("direction") == "bidirectional" ? 2 : 1); ++direction) {
        const Layer layer = onnxLayer(args, direction);
        const auto initial = [&](const char* name) {
            return args.given(name) ? select(timeFirst(args.tensor(name)), 0, direction)
                                    : Array::blank(input.dtype(), {input.dim(1), layer.recurrence.dim(1)});
        };
        State state{initial("initial_h"), initial("initial_c")};
        outputs.push_back(runLayer(layer, input, state, args.optionalTensor("lengths")));
        hiddens.push_back(state.hidden);
        cells.push_back(state.cell);
    }
    const Array all = stack(outputs, 1);
    return Datum::results({args.flag("batch_first") ? moveAxis(all, 2, 0) : all, timeFirst(stack(hiddens, 0)),
                           timeFirst(stack(cells, 0))});
}

/// A module's weights, in the order of ATen's flat list.
Arrays moduleParameters(const Args& args, int directions)
{
    const Dim size = args.size("hidden_size");
    const Dim rows = size * (args.call().is("rnn") ? 1 : (args.call().is("gru") ? 3 : 4));
    Arrays parameters;
    for (std::int64_t i = 0; i < args.integer("num_layers") * directions; ++i) {
        const std::string suffix = fmt::format("_l{}{}", i / directions, i % directions == 1 ? "_reverse" : "");
        parameters.push_back(args.state(
            "weight_ih" + suffix, {rows, i < directions ? args.size("input_size") : size * directions}, Role::Weight));
        parameters.push_back(args.state("weight_hh" + suffix, {rows, size}, Role::Weight));
        for (const char* name : {"bias_ih", "bias_hh"}) {
            if (args.flag("has_biases"))
                parameters.push_back(args.state(name + suffix, {rows}, Role::Bias));
        }
    }
    return parameters;
}

Datum torchRecurrent(const Args& args)
{
    constexpr std::int64_t mostLayers = 1000;
    if (args.call().is("rnn"))
        requireShown(args, "nonlinearity");
    if (args.flag("proj_size"))
        unsupported("an LSTM with projections");
    if (args.input().rank() != 3 || args.integer("num_layers") > mostLayers
        || (args.flag("train") && args.flag("dropout")))
        unsupported("a recurrent layer that is unbatched, extremely deep, or drops out");
    const auto timeFirst = [&](const Array& array) {
        return args.flag("batch_first") ? transpose(array, 0, 1) : array;
    };
    const int directions = args.flag("bidirectional") ? 2 : 1;
    const Arrays parameters = args.isModule() ? moduleParameters(args, directions) : args.tensors("params");
    const std::size_t each = args.flag("has_biases") ? 4 : 2;
    if (parameters.size() != each * static_cast<std::size_t>(args.integer("num_layers") * directions))
        unsupported("a recurrent layer with projections");
    Array input = timeFirst(args.input());
    Arrays hiddens, cells, outputs;
    for (std::size_t i = 0; i * each < parameters.size(); ++i) {
        Layer layer{args.call().name(), parameters[i * each], parameters[i * each + 1]};
        if (each == 4) {
            layer.bias = parameters[i * each + 2];
            layer.recurrentBias = parameters[i * each + 3];
        }
        if (layer.kind == "rnn")
            layer.activations[0] = args.text("nonlinearity") == "relu" ? "Relu" : "Tanh";
        layer.reversed = directions == 2 && i % 2 == 1;
        const Array zeros = Array::blank(input.dtype(), {input.dim(1), layer.recurrence.dim(1)});
        const auto initial = [&](const Array& all) { return select(all, 0, static_cast<std::int64_t>(i)); };
        State state = args.given("hx")
            ? State{initial(itemAt(args.tensors("hx"), 0, "initial state")), initial(args.tensors("hx").back())}
            : State{zeros, zeros};
        outputs.push_back(runLayer(layer, input, state, std::nullopt));
        hiddens.push_back(state.hidden);
        cells.push_back(state.cell);
        if (std::ssize(outputs) == directions)
            input = concatenate(std::exchange(outputs, {}), -1);
    }
    if (!args.call().is("lstm"))
        return Datum::results({timeFirst(input), stack(hiddens, 0)});
    return args.isModule() ? Datum::results({timeFirst(input), Datum::list({stack(hiddens, 0), stack(cells, 0)})})
                           : Datum::results({timeFirst(input), stack(hiddens, 0), stack(cells, 0)});
}

} // namespace

void enterRecurrent(Table& table)
{
    const auto add = [&](const char* name, std::string_view module, std::string_view functions,
                         std::string_view onnxInputs, std::string_view onnxAttributes) {
        table
            .add(
                name, Family::Matrix, Plain,
                fmt::format(
                    "{1}(input, hx, params, has_biases:B, num_layers, dropout, train, bidirectional, batch_first) -> ?;"
                    "nn:{0}(self, hx=None / input_size, hidden_size, num_layers=1, bias>has_biases=True, "
                    "batch_first=False, dropout=0,"
                    "    bidirectional=False, nonlinearity='?', proj_size=0) -> ?",
                    module, functions),
                torchRecurrent)
            .also(fmt::format("onnx:{}(self~, weight~, recurrence~, bias~=None, lengths=None, initial_h~=None{} / "
                              "hidden_size=None, direction=None,"
                              "    activations=None, layout>batch_first=0{}) -> ?",
                              module, onnxInputs, onnxAttributes),
                  onnxRecurrent);
    };
    add("rnn", "RNN", "rnn_tanh.input", "", "");
    add("gru", "GRU", "gru.input", "", ", linear_before_reset=0");
    add("lstm", "LSTM", "lstm.input", ", initial_c~=None, peepholes~=None", ", input_forget=0");
    table.add("rnn", Family::Matrix, Plain,
              "rnn_relu.input(input, hx, params, has_biases:B, num_layers, dropout, train, bidirectional, batch_first, "
              "!nonlinearity='relu') -> ?",
              torchRecurrent);
}

} // namespace fuselens::ops
