#pragma once

#include "core/trace/trace.h"
#include "ui/lessons/lesson.h"

#include <QStringList>

/// Marks predictions and tasks against what the passes, lint and the interpreter really do. Any thread may use it.
namespace fuselens::ui::lessons {

using SharedTrace = std::shared_ptr<const trace::Trace>;

/// A figure of the graph that a pipeline ends with.
struct Measure {
    std::string_view name; ///< Also its unit in a sentence.
    double (*of)(const trace::Verdict& verdict);

    /// False where the figure would be only a lower bound.
    bool isKnown(const trace::Verdict& verdict) const;
};

/// What a student replies, and what the truth turns out to be. Only the member for the topic's form counts.
struct Reply {
    std::vector<NodeId> nodes{}; ///< Of the input graph.
    QStringList choices{};       ///< A student gives one. The truth has all that are right.
    std::optional<double> number{};
};

/// Something that a prediction can be about.
struct Topic {
    enum class Form : std::uint8_t { Nodes, Choice, Number };

    std::string_view name;
    Form form = Form::Number;
    std::function<Reply(const SharedTrace& trace, const Progress& progress)> truth;
    std::function<QStringList(const trace::Pipeline& pipeline)> options{}; ///< Of a Choice.
};

/// Both throw an Error that gives the nearest name.
const Measure& measureNamed(std::string_view name);
const Topic& topicNamed(std::string_view name);

/// A Choice with only some of its options. Throws an Error for one that it does not have.
Topic narrowed(const Topic& topic, const QStringList& among, const trace::Pipeline& pipeline);
/// A teacher's own question, whose answers the lesson states.
Topic multipleChoice(const QStringList& options, const QStringList& right);

/// "20,000", "2.5", "1e6"
std::optional<double> numberIn(const QString& text);

/// One line of feedback.
struct Outcome {
    bool met = false;
    QString text; ///< Plain text.
};

QString wordsFor(double number);
/// "tanh (squashed) and mul (y)": a box leads with the operator, and messages use the name.
QString wordsFor(const std::vector<NodeId>& nodes, const Graph& graph);
/// Empty if the question has no answer.
QString wordsFor(const Reply& truth, const Graph& input);

/// A wrong reply is told how it is wrong, but not what is right.
Outcome markPrediction(const Topic& topic, const Reply& reply, const Reply& truth, const Graph& input);

/// One Outcome for each goal, and one more if a stage failed. Throws only Cancelled.
std::vector<Outcome> markTask(const std::vector<Goal>& goals, const SharedTrace& trace,
                              const std::vector<NodeId>& selection, const Progress& progress = {});

/// Where to stand, and what to select, for a look at a task's solution.
struct Viewing {
    std::size_t position = lastStep;
    std::vector<NodeId> selection{};
};
Viewing viewingOf(const std::vector<Goal>& goals, const SharedTrace& solution, const Progress& progress = {});

/// Throws an Error located in `file` if the page could not be played.
void rehearse(const Page& page, const QString& file, const Progress& progress);

} // namespace fuselens::ui::lessons
