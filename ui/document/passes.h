#pragma once

#include "core/trace/pass_summary.h"
#include "ui/document/standing.h"

#include <map>

namespace fuselens::ui {

/// A Document's stages taken whole: the summary of each, and which of them is selected in place of a Step.
class Passes : public QObject {
    Q_OBJECT

public:
    /// Made on first use, and owned by the Document.
    static Passes& of(Document& document);

    /// For a stage of Document::trace(). It is made on first use, and lasts while the stage's Steps do.
    std::shared_ptr<const trace::PassSummary> summary(std::size_t stage);

    /// While there is one, the cursor is at its end. Any move of the cursor lets go of it.
    std::optional<std::size_t> selected() const;
    void select(std::size_t stage);
    /// As Document::seek, but lets go of the stage even if the cursor stays.
    void showStep(std::size_t position);
    /// Selects the first stage, once the files that are now being opened have been compared.
    void selectOnceOpen();

signals:
    void selectionChanged();
    /// selectOnceOpen() has selected its stage, which is to be seen side by side.
    void compared();

private:
    explicit Passes(Document& document);
    void release();

    Document& document_;
    std::shared_ptr<const trace::Trace> summarised_;
    std::map<std::size_t, std::shared_ptr<const trace::PassSummary>> summaries_;
    std::optional<std::size_t> selected_;
    std::weak_ptr<const trace::Trace> selectedIn_;
    bool awaitsOpening_ = false;
};

/// The Step that stands worst, and the first of those. There must be one.
std::size_t worstOf(const Document& document, const std::vector<std::size_t>& steps);

/// A verdict on some Steps together: "✓ same values", "✕ 3 of 12: values differ by ...".
Span verdictOn(const Document& document, const std::vector<std::size_t>& steps);

/// The indices of a stage's Steps.
std::vector<std::size_t> stepsOf(const trace::StageRun& run);

} // namespace fuselens::ui
