#pragma once

#include "core/diagnosis/accuracy.h"
#include "core/trace/trace.h"
#include "ui/document/jobs.h"
#include "ui/scene/colouring.h"
#include "ui/widgets/passage.h"

class QCheckBox;
class QComboBox;

namespace fuselens::ui {

class Document;
class GraphView;
class ReportView;

/// Measures what the current pass, or the whole pipeline, loses, for as long as it is visible.
class AccuracyPanel : public QWidget {
    Q_OBJECT

public:
    AccuracyPanel(Document& document, GraphView& canvas, QWidget* parent = nullptr);

    /// Takes one set of inputs, or one from each subfolder. The first becomes the pipeline's.
    void loadInputs(const QString& folder);

signals:
    /// For the stage with this id, or for all if it is empty.
    void toleranceRequested(const std::string& stage);
    void said(const QString& status);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    /// All that decides a report.
    struct Question {
        std::shared_ptr<const trace::Trace> trace;
        std::size_t begin = 0, end = 0;
        std::vector<std::string> moreInputs;
        trace::Effort effort = trace::Effort::Normal;

        bool isSame(const Question& other) const;
    };
    struct Answer {
        accuracy::Subject subject;
        accuracy::Report report;
    };

    void listStages();
    const trace::StageRun* chosenRun() const;
    void refresh();
    void measure();
    void forget(Passage why);
    void summarise();
    Passage links();
    void measureKept();
    void copyKept();
    void colourNodes();
    void reveal(const accuracy::Layer& layer);

    Document& document_;
    GraphView& canvas_;
    Job studying_, keeping_, loading_;
    QComboBox* stages_;
    QCheckBox* colours_;
    PassageLabel *summary_, *outcome_;
    ReportView* view_;

    std::vector<std::string> inputSets_; ///< The folders that were loaded here.
    bool comparesAll_ = false, measuresAll_ = false;
    std::optional<Question> question_;
    std::shared_ptr<const Answer> answer_;
    std::optional<Colouring> displaced_; ///< What the canvas showed before this panel coloured it.
};

} // namespace fuselens::ui
