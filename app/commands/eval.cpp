#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/eval/interpreter.h"
#include "core/eval/npy.h"
#include "core/eval/statistics.h"
#include "core/ops/array/complex.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

namespace fuselens::app {

namespace {

/// A number is saved as a scalar array, as numpy.save does. None and strings have no file.
std::optional<Tensor> tensorFor(const Attribute& output)
{
    if (const Tensor* tensor = output.asTensor())
        return *tensor;
    if (output.kind() == Attribute::Kind::Int)
        return Tensor::of(DType::I64, {}, std::vector{*output.asInt()});
    if (const std::optional<double> number = output.asNumber())
        return ops::tensorOf(output.kind() == Attribute::Kind::Bool ? DType::Bool : DType::F64, {}, {*number});
    return std::nullopt;
}

Exit evaluateFile(const Invocation& call)
{
    const trace::Pipeline pipeline = call.openOneGraph().pipeline;
    const std::vector<Attribute> outputs = eval::evaluate(*pipeline.input, pipeline.inputs, call.progress());

    if (call.has("save"))
        makeFolder(call.value("save"));
    FileTransaction transaction;
    Json reports = Json::array();
    for (const Attribute& output : outputs) {
        const std::string name = fmt::format("output_{}", reports.size());
        const std::optional<Tensor> tensor = tensorFor(output);
        Json& report =
            reports.emplace_back(Json{{"name", name}, {"type", tensor ? toString(tensor->type()) : toString(output)}});
        std::string line = fmt::format("{}: {}", name, report["type"].get<std::string>());
        if (tensor) {
            const eval::Statistics statistics = eval::statisticsOf(ops::cellsOf(ops::asPairs(*tensor)));
            report.update({{"min", statistics.least},
                           {"max", statistics.greatest},
                           {"mean", statistics.mean},
                           {"nan", statistics.nans},
                           {"inf", statistics.infinities}});
            line += (ops::isComplex(tensor->dtype()) ? "  real and imaginary parts: " : "  ") + toString(statistics);
        }
        if (tensor && call.has("save"))
            writeFile(fmt::format("{}/{}.npy", call.value("save"), name), eval::npyBytes(*tensor));
        if (!call.json())
            printLine(line);
    }
    transaction.commit();
    if (call.json())
        printJson({{"outputs", std::move(reports)}});
    return Exit::Fine;
}

} // namespace

Command evalCommand()
{
    const Options own{{"save", "DIR", "Write each output there as output_N.npy"}};
    return {.name = "eval",
            .operands = "FILE",
            .summary = "Run a graph and describe or save its outputs",
            .options = own + seedOptions() + readingOptions(),
            .run = evaluateFile};
}

} // namespace fuselens::app
