#pragma once

#include "ui/document/document.h"
#include "ui/editing/listing.h"

class QCheckBox;
class QPushButton;

namespace fuselens::trace {
struct DraftText;
}

namespace fuselens::ui {

class PassageLabel;

/// The graph as `.flg`, or the Step as a diff, with the selection linked both ways. What the user types is a draft:
/// it is checked as it changes, and reaches the graph only through Apply.
class TextPanel : public QWidget {
    Q_OBJECT

public:
    explicit TextPanel(Document& document, QWidget* parent = nullptr);

    CodeEditor& editor() const { return *editor_; }
    bool hasDraft() const { return drafting_; }
    std::optional<trace::DraftText> draft() const;
    void restoreDraft(const trace::DraftText& draft);

signals:
    /// Something was typed, or the draft has been applied or reverted.
    void draftChanged();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void outdate();
    void catchUp();
    void list();
    void markSelection(bool scroll);
    void selectLine(int line);
    void beginDraft();
    void checkDraft(bool thenApply);
    void apply(const std::shared_ptr<const Graph>& graph);
    void dropDraft();
    void refreshBar(const QString& status = {}, bool isError = false);

    Document& document_;
    CodeEditor* editor_;
    QCheckBox* diff_;
    PassageLabel* status_;
    QPushButton *revert_, *apply_;
    QTimer pause_;
    Job job_;

    formats::FlgLinks links_;
    std::size_t listedPosition_ = 0;
    bool outdated_ = true;
    bool drafting_ = false;
    bool selecting_ = false; ///< The selection is following the caret.
};

} // namespace fuselens::ui
