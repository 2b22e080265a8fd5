#pragma once

#include "core/passes/why_not.h"
#include "ui/document/jobs.h"

#include <QWidget>

class QLabel;

namespace fuselens::ui {

class Document;
class NoteList;
struct Note;

/// Each pass's answer to why the two selected nodes are not fused.
class WhyNotPanel : public QWidget {
    Q_OBJECT

public:
    explicit WhyNotPanel(Document& document, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void ask();
    void forget();
    void showAnswers(passes::WhyNot answers);
    Note noteAt(std::size_t row);
    void force(const Remark& remark);

    Document& document_;
    Job job_;
    std::optional<Graph> graph_; ///< The one that was asked about.
    std::vector<passes::Answer> answers_;
    QLabel* heading_;
    NoteList* list_;
};

} // namespace fuselens::ui
