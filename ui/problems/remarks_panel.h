#pragma once

#include "ui/document/document.h"
#include "ui/widgets/note_list.h"

namespace fuselens::ui {

/// Not fused: each near miss of every pass, with the guard that stopped it, and "Fuse anyway".
class RemarksPanel : public NoteList {
    Q_OBJECT

public:
    explicit RemarksPanel(Document& document, QWidget* parent = nullptr);

signals:
    void titleChanged(const QString& title);

private:
    void refresh();
    void markSelected();
    Note noteOf(const trace::NotedRemark& noted) const;
    void reveal(const trace::NotedRemark& noted, std::vector<NodeId> nodes) const;
    void force(const trace::NotedRemark& noted) const;

    Document& document_;
    std::shared_ptr<const trace::Trace> trace_; ///< Holds the Remarks.
    std::vector<const trace::NotedRemark*> remarks_;
};

} // namespace fuselens::ui
