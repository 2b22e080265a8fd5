#include "core/diagnosis/script.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnosis/script_parts.h"
#include "core/ir/dialect.h"
#include "core/judge/witness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace fuselens::trace {

namespace {

constexpr std::string_view comparison = R"(def difference(want, got):
    (dtype, a), (other, b) = want, got
    if dtype != other or a.shape != b.shape:
        return f'{dtype}{list(a.shape)} became {other}{list(b.shape)}'
    wrong = a != b
    if a.dtype.kind in 'fc' and a.size:
        a, b = a + numpy.zeros(1), b + numpy.zeros(1)
        with numpy.errstate(all='ignore'):
            wrong = (a != b) & ~(abs(a - b) <= allowed(dtype, a)) & ~(numpy.isnan(a) & numpy.isnan(b))
            wrong |= (a != b) & numpy.isinf(a)
    if not wrong.any():
        return None
    at = tuple(int(i) for i in numpy.argwhere(wrong)[0])
    return f'{wrong.sum()} of {a.size} elements differ, first at {list(at)}: {a[at]} became {b[at]}'


def main():
    try:
        want = run(before)
    except Exception as error:
        print('The earlier graph cannot be run here:', repr(error))
        return 2
    try:
        got = run(after)
    except Exception as error:
        print('The later graph raises', repr(error))
        return 1
    found = [f'{name} is in only one graph' for name in sorted(want.keys() ^ got.keys())]
    found += [f'{name}: {text}' for name in want if name in got and (text := difference(want[name], got[name]))]
    print('\n'.join(found) or 'The two graphs agree.')
    return 1 if found else 0


if __name__ == '__main__':
    sys.exit(main())
)";

/// The Python function that says how far an element may move.
std::string allowanceFor(const Tolerance& tolerance, const judge::Witness* witness)
{
    if (tolerance.relative || tolerance.absolute) {
        return fmt::format("def allowed(dtype, want):\n    return {} + {} * abs(want)\n",
                           tolerance.absolute.value_or(0), tolerance.relative.value_or(0));
    }
    const double gap = witness != nullptr && !witness->rows.empty()
        ? std::abs(witness->rows.front().after - witness->rows.front().before)
        : 0;
    const std::string noise = "share * (abs(want) + numpy.median(abs(numpy.nan_to_num(want, posinf=0, neginf=0))))";
    return fmt::format(R"(def allowed(dtype, want):
    """What rounding can explain{}."""
    share = 2e-2 if 'bfloat16' in dtype else 4e-3 if 'float16' in dtype else 1e-9 if 'float64' in dtype else 1e-4
    noise = {}
    return {}
)",
                       std::isnormal(gap) ? ", but at most half of the difference that was found" : "", noise,
                       std::isnormal(gap) ? fmt::format("numpy.minimum(noise, {:.3g})", gap / 2) : "noise");
}

/// Those of the lines that bring in a name which `code` uses, each once, the standard library's first.
std::string neededImports(std::string_view lines, std::string_view code)
{
    std::set<std::string_view> words;
    const auto isLetter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    for (auto at = code.begin(); at != code.end();) {
        const auto end = std::find_if_not(at, code.end(), isLetter);
        if (at == code.begin() || *std::prev(at) != '.')
            words.emplace(at, end);
        at = end == at ? at + 1 : end;
    }
    std::set<std::tuple<bool, bool, std::string_view>> needed;
    for (const std::string_view line : pieces(lines, '\n')) {
        const std::vector<std::string_view> names = pieces(line.substr(line.find("import ") + 7), ',');
        const bool isLibrary =
            line.find("torch") != std::string_view::npos || line.ends_with("numpy") || line.ends_with("runtime");
        if (std::ranges::any_of(names, [&](std::string_view name) { return words.contains(trimmed(name)); }))
            needed.emplace(isLibrary, line.starts_with("from"), line);
    }
    std::string text;
    bool wasLibrary = false;
    for (const auto& [isLibrary, isFrom, line] : needed)
        text += fmt::format("{}{}\n", isLibrary && !std::exchange(wasLibrary, true) ? "\n" : "", line);
    return text;
}

/// Names come from the user's files, and must not end the comment.
std::string commentOf(std::string text)
{
    constexpr std::size_t width = 110;
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    std::string lines = "#";
    std::size_t start = 0;
    for (const std::string_view word : pieces(text, ' ')) {
        if (lines.size() - start + word.size() > width) {
            start = lines.size();
            lines += "\n#";
        }
        lines += fmt::format(" {}", word);
    }
    return lines + "\n";
}

} // namespace

std::string_view scriptRuntimeOf(const Graph& graph, const BadStep& bad)
{
    static constexpr auto refusedAtRunTime = std::to_array<std::string_view>(
        {"shape", "dtype", "einsum-equation", "calling-convention", "defined-before-use", "interface"});
    const DialectTraits& traits = traitsOf(graph);
    const bool shows = bad.fault == BadStep::Fault::Numeric
        || (bad.fault == BadStep::Fault::Lint && !bad.isInput() && std::ranges::count(refusedAtRunTime, bad.rule) > 0);
    if (shows && traits.pythonCalls && traits.numerics == Numerics::Torch)
        return "PyTorch";
    return shows && traits.numerics == Numerics::Onnx && traits.namesOutputs ? "onnxruntime" : "";
}

Script scriptFor(const Reduction& reduction)
{
    const Trace& trace = *reduction.trace;
    const BadStep& bad = reduction.bad;
    const std::string_view runtime = scriptRuntimeOf(trace.input().graph, bad);
    if (runtime.empty())
        throw Error("only wrong values or calls in an FX graph or an ONNX model can be made into a script");
    const judge::Witness* witness = bad.values.witness.get();
    const bool isRegion = witness != nullptr && !witness->isForWholeGraph && witness->graphs[0] && witness->graphs[1];
    const std::array graphs = isRegion ? std::array{witness->graphs[0].get(), witness->graphs[1].get()}
                                       : std::array{&trace.input().graph, &trace.output().graph};
    const eval::Inputs inputs = isRegion ? witness->inputs : inputsShowing(bad, trace.pipeline().inputs);

    ScriptTensors tensors(*graphs[0], inputs);
    const ScriptBody body = runtime == "PyTorch"
        ? torchScriptBody(graphs, tensors, !bad.values.caveat.empty() && (witness == nullptr || witness->rows.empty()))
        : onnxScriptBody(graphs, tensors);
    const std::string code = fmt::format("{}{}\n\n{}\n\n{}\n\n{}", body.graphs, tensors.definition(), body.runner,
                                         allowanceFor(trace.pipeline().judging.tolerance, witness), comparison);
    const std::string imports =
        body.imports + "import base64\nimport pathlib\nimport sys\nfrom math import inf, nan\nimport numpy";
    return {fmt::format("#!/usr/bin/env python3\n# Runs a graph in {} as it was before and after a pass, and exits "
                        "with 1 while the two differ.\n{}{}\n\n{}",
                        runtime, commentOf(fmt::format("The pass is {}. {}", bad.span.pass, bad.message)),
                        neededImports(imports, code), code),
            tensors.large()};
}

} // namespace fuselens::trace
