#pragma once

#include "ui/document/document.h"
#include "ui/widgets/note_list.h"

#include <map>

namespace fuselens::ui {

/// Not fused: each near miss of every pass, with the guard that stopped it, and "Fuse anyway". Like ones, which the
/// same guard stopped among the same operators, share a row that opens.
class RemarksPanel : public NoteList {
    Q_OBJECT

public:
    explicit RemarksPanel(Document& document, QWidget* parent = nullptr);

signals:
    void titleChanged(const QString& title);

private:
    struct Kind {
        QString operators;
        std::vector<const trace::NotedRemark*> remarks{};
        bool open = false;
    };
    struct Row {
        std::size_t kind = 0;
        const trace::NotedRemark* remark = nullptr; ///< Null on the row of a kind.
    };

    std::vector<Kind> kindsOf(const trace::StageRun& run) const;
    void refresh();
    void listRows();
    void choose(std::size_t row);
    void toggle(std::size_t kind);
    Note noteOf(const Row& row);
    void markSelected();
    Note noteOf(const trace::NotedRemark& noted) const;
    void reveal(const trace::NotedRemark& noted, std::vector<NodeId> nodes) const;
    void force(const trace::NotedRemark& noted) const;

    Document& document_;
    std::shared_ptr<const trace::Trace> trace_; ///< Holds the Remarks.
    /// By a run's first Remark. A Trace that takes the run over shares its Remarks.
    std::map<const trace::NotedRemark*, std::vector<Kind>> kindsByRun_;
    std::vector<Kind> kinds_;
    std::vector<Row> rows_;
};

} // namespace fuselens::ui
