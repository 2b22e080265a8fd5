#include "ui/report/report_page.h"

#include "core/base/wording.h"
#include "core/diff/difference.h"
#include "ui/report/kind_picture.h"
#include "ui/scene/picture.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostPictures = 24;
constexpr std::size_t mostStepsOfStage = 200;
constexpr std::size_t mostSuspects = 24;
constexpr std::size_t mostCards = 24;

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2430; background: #fff; max-width: 68rem; margin: 2rem auto;
       padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.1rem; color: #5b6472; font-weight: 500 }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
.verdict { border-left: 4px solid; border-radius: 4px; padding: .75rem 1rem; background: #f6f7f9 }
.verdict h2 { margin: 0 } .verdict p { margin: .35rem 0 0; color: #1f2430 }
.bad { color: #c4252f } .good { color: #17803d } .open { color: #96610a } .quiet { color: #6b7380 }
table { border-collapse: collapse; width: 100% }
th { text-align: left; color: #5b6472; font-weight: 500 }
th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #e3e6ea; vertical-align: top }
td:not(:last-child), th { white-space: nowrap }
code, pre { font: 13px ui-monospace, monospace } pre { white-space: pre-wrap; color: #1f2430 }
figure { margin: .5rem 0 1rem; border: 1px solid #e3e6ea; border-radius: 4px; text-align: center }
figure svg { max-width: 100%; height: auto; vertical-align: top }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: .9rem; margin: .75rem 0 }
.card { border: 1px solid #d9dde3; border-radius: 8px; padding: .6rem .9rem }
.card h3 { font-size: 1rem; margin: 0 0 .4rem } .card p { margin: .2rem 0 0 } .card svg { max-width: 100%; height: auto }
.count { float: right; background: #eceff3; border-radius: 1rem; padding: 0 .7rem; margin-left: .5rem }
summary { cursor: pointer } li { margin: .2rem 0 } a { color: #1766d1 }
)";

std::string escaped(std::string_view text)
{
    return QString::fromUtf8(text).toHtmlEscaped().toStdString();
}

std::string inTone(std::string_view tone, std::string_view text)
{
    return fmt::format("<span class='{}'>{}</span>", tone, escaped(text));
}

class Page {
public:
    Page(const std::shared_ptr<const trace::Trace>& trace, const trace::Bisection& bisection, const Progress& progress)
        : trace_(*trace), bisection_(bisection), bad_(bisection.firstBad), progress_(progress), cursor_(trace)
    {
    }

    std::string write(const std::string& title) &&
    {
        html_ =
            fmt::format("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
                        "<meta name='viewport' content='width=device-width'>\n<title>{0} – Fuselens report</title>\n"
                        "<style>{1}</style>\n</head>\n<body>\n<h1>Fuselens report on {0}</h1>\n",
                        escaped(title), style);
        addVerdict();
        addGuiltyStep();
        addStageTable();
        for (std::size_t index = 0; index < trace_.runs().size(); ++index)
            addSteps(index);
        return std::move(html_) + "</body>\n</html>\n";
    }

private:
    void addVerdict()
    {
        html_ += fmt::format("<section class='verdict {}'>\n<h2>{}</h2>\n",
                             bad_                               ? "bad"
                                 : bisection_.unchecked.empty() ? "good"
                                                                : "open",
                             escaped(headline(bisection_)));
        if (bad_) {
            const std::string rule = bad_->rule.empty() ? "" : fmt::format(" <code>[{}]</code>", escaped(bad_->rule));
            html_ += fmt::format("<{0}>{1}{2}</{0}>\n", bad_->fault == trace::BadStep::Fault::Crash ? "pre" : "p",
                                 escaped(bad_->message), rule);
            std::vector<std::string> suspects;
            for (const trace::NodeAt& suspect : bad_->suspects)
                suspects.push_back("<code>" + escaped(suspect.name) + "</code>");
            if (!suspects.empty())
                html_ += fmt::format("<p>Suspects, nearest first: {}.</p>\n", listed(suspects, mostSuspects));
        }
        for (const trace::Caveat& caveat : caveatsOf(bisection_))
            html_ += fmt::format("<p>{}</p>\n", inTone("open", caveat.text));
        html_ += "</section>\n";
    }

    void addGuiltyStep()
    {
        if (!bad_ || !bad_->node.node)
            return;
        const std::size_t position = bad_->node.position;
        html_ += "<h2>Where it breaks</h2>\n";
        if (position > 0) {
            const Step& step = trace_.step(position - 1);
            html_ += fmt::format("<p><b>{}</b> {}</p>\n", escaped(step.summary), escaped(step.why));
        }
        addPicture(position, true);
    }

    void addPicture(std::size_t position, bool showsFault)
    {
        progress_.check();
        cursor_.seek(position);
        const NodeId node = showsFault ? bad_->node.node : NodeId();
        const Scenes scenes = maker_.make({.cursor = cursor_, .followStep = true, .reveal = node}, progress_);
        Picture picture = position == 0 ? Picture::around(scenes, {node}) : Picture::ofStep(scenes);
        const QByteArray svg = picture.bytes(PictureFormat::Svg, progress_);
        html_ += "<figure>" + svg.mid(std::max<qsizetype>(svg.indexOf("<svg"), 0)).toStdString() + "</figure>\n";
        ++pictures_;
    }

    bool changesNothing(const trace::StageRun& run) const
    {
        return run.stepCount() == 0 || (run.stepCount() == 1 && trace::onlyRenames(trace_.step(run.begin)));
    }

    std::string verdictOf(std::size_t index) const
    {
        const trace::StageRun& run = trace_.runs()[index];
        if (bad_ && !bad_->isInput() && bad_->span.run == index)
            return inTone("bad", "✕ " + bad_->message.substr(0, bad_->message.find('\n')));
        if (!run.stage.enabled)
            return inTone("quiet", "switched off");
        if (!run.failure.empty())
            return inTone("open", "○ failed: " + run.failure.substr(0, run.failure.find('\n')));
        if (changesNothing(run))
            return inTone("quiet", "no change");
        if (bad_ && !bad_->isInput() && bad_->span.run < index)
            return inTone("quiet", "after the first bad step; not checked by value");
        for (const auto& [span, reason] : bisection_.unchecked) {
            if (span.run == index)
                return inTone("open", "○ no new lint error; values not checked: " + reason);
        }
        eval::Comparison total{.verdict = eval::Comparison::Verdict::Same};
        for (const auto& [span, values] : bisection_.checked) {
            if (span.run == index)
                accumulate(total, values);
        }
        return inTone("good", "✓ no new lint error; " + toString(total));
    }

    void addStageTable()
    {
        const trace::Verdict& input = trace_.verdict(0);
        html_ +=
            fmt::format("<h2>The pipeline</h2>\n<table>\n<tr><th></th><th>Pass</th><th>Operators</th><th>Steps</th>"
                        "<th>Verdict</th></tr>\n<tr><td>0</td><td>{}</td><td>{}</td><td></td><td>{}</td></tr>\n",
                        escaped(trace_.pipeline().inputName), input.ops,
                        input.errors > 0 ? inTone("bad", "✕ " + counted(input.errors, "lint error"))
                                         : inTone("good", "✓ no lint error"));
        for (std::size_t index = 0; index < trace_.runs().size(); ++index) {
            const trace::StageRun& run = trace_.runs()[index];
            const std::string name = escaped(run.stage.name);
            html_ +=
                fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n", index + 1,
                            changesNothing(run) ? name : fmt::format("<a href='#pass-{}'>{}</a>", index + 1, name),
                            trace_.verdict(run.end).ops, changesNothing(run) ? 0 : run.stepCount(), verdictOf(index));
        }
        html_ += "</table>\n";
    }

    /// Where a stage is judged only as a whole, a difference in it counts against each of its kinds.
    std::string verdictOf(const trace::PassSummary::Kind& kind) const
    {
        const auto stepsIn = [&](const auto& span) {
            return std::ranges::lower_bound(kind.steps, span.end) - std::ranges::lower_bound(kind.steps, span.begin);
        };
        if (bad_ && !bad_->isInput() && stepsIn(bad_->span) > 0) {
            const bool holdsIt = std::ranges::binary_search(kind.steps, bad_->node.position - 1);
            return holdsIt ? inTone("bad", "✕ the first bad step is of this kind")
                           : inTone("open", "○ part of a change that goes wrong");
        }
        eval::Comparison total{.verdict = eval::Comparison::Verdict::Same};
        std::ptrdiff_t checked = 0;
        for (const auto& [span, values] : bisection_.checked) {
            if (stepsIn(span) == 0 || !values.checked())
                continue;
            if (values.different())
                return inTone("bad", "✕ " + toString(values));
            checked += stepsIn(span);
            if (total.caveat.empty() && !values.caveat.empty())
                total = values;
        }
        if (checked < std::ssize(kind.steps))
            return inTone(
                "open",
                fmt::format("○ {} of {} not checked by value", std::ssize(kind.steps) - checked, kind.steps.size()));
        return total.caveat.empty() ? inTone("good", "✓ same values") : inTone("open", "△ " + toString(total));
    }

    void addCards(std::size_t index)
    {
        const trace::StageRun& run = trace_.runs()[index];
        const trace::PassSummary summary = summarise(cursor_.sharedTrace(), index, progress_);
        html_ += fmt::format("<p><b>{}</b> {}</p>\n<div class='cards'>\n", escaped(headlineOf(run, summary)),
                             inTone("quiet", fmt::format("{}", fmt::join(figuresOf(trace_, run), " · "))));
        const std::size_t drawn = std::min(summary.loudKinds, mostCards);
        for (std::size_t i = 0; i < drawn; ++i) {
            const trace::PassSummary::Kind& kind = summary.kinds[i];
            html_ += fmt::format(
                "<section class='card'><h3><span class='count'>×{}</span>{}</h3>\n{}<p>{}</p><p>{}</p></section>\n",
                kind.steps.size(), escaped(kind.title), svgOfKind(kind),
                inTone("quiet", captionOfKind(kind).toStdString()), verdictOf(kind));
        }
        html_ += "</div>\n";
        for (std::size_t i = drawn; i < std::min(summary.kinds.size(), mostStepsOfStage); ++i) {
            const trace::PassSummary::Kind& kind = summary.kinds[i];
            html_ += fmt::format("<p class='quiet'>{} ×{} {}</p>\n", escaped(kind.title), kind.steps.size(),
                                 verdictOf(kind));
        }
    }

    void addSteps(std::size_t index)
    {
        const trace::StageRun& run = trace_.runs()[index];
        const std::optional<std::string> command = run.stage.behaviour()->commandLine();
        if (changesNothing(run) && !command)
            return;
        html_ += fmt::format("<h2 id='pass-{0}'>{0}. {1}</h2>\n", index + 1, escaped(run.stage.name));
        if (command)
            html_ += fmt::format("<pre>{}</pre>\n", escaped(*command));
        addCards(index);
        // Each stage gets its share of the pictures, so that a long early pass does not take them all.
        const auto active = static_cast<std::size_t>(
            std::ranges::count_if(trace_.runs(), [&](const auto& each) { return !changesNothing(each); }));
        const std::size_t share = std::max<std::size_t>(mostPictures / std::max<std::size_t>(active, 1), 1);
        const std::size_t shown = std::min(run.stepCount(), mostStepsOfStage);
        html_ += fmt::format("<details><summary>{}</summary>\n<ol start='{}'>\n", counted(run.stepCount(), "Step"),
                             run.begin + 1);
        for (std::size_t offset = 0; offset < shown; ++offset) {
            const Step& step = trace_.step(run.begin + offset);
            const std::string sentence = fmt::format("{} {}", escaped(step.summary), inTone("quiet", step.why));
            if (offset >= share || pictures_ > mostPictures || trace::onlyRenames(step) || isQuiet(run.stage, step)) {
                html_ += fmt::format("<li>{}</li>\n", sentence);
                continue;
            }
            html_ += fmt::format("<li><details{}><summary>{}</summary>\n", pictures_ == 0 ? " open" : "", sentence);
            addPicture(run.begin + offset + 1, false);
            html_ += "</details></li>\n";
        }
        html_ += "</ol>\n";
        if (shown < run.stepCount())
            html_ += fmt::format("<p class='quiet'>And {}.</p>\n", counted(run.stepCount() - shown, "more Step"));
        html_ += "</details>\n";
    }

    const trace::Trace& trace_;
    const trace::Bisection& bisection_;
    const std::optional<trace::BadStep>& bad_;
    const Progress& progress_;
    trace::Cursor cursor_;
    SceneMaker maker_;
    std::size_t pictures_ = 0;
    std::string html_;
};

} // namespace

std::string reportPage(const std::string& title, const std::shared_ptr<const trace::Trace>& trace,
                       const trace::Bisection& bisection, const Progress& progress)
{
    return Page(trace, bisection, progress).write(title);
}

} // namespace fuselens::ui
