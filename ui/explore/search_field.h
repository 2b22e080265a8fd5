#pragma once

#include "core/ir/ids.h"
#include "ui/document/jobs.h"

#include <QLineEdit>
#include <QTimer>

class QLabel;

namespace fuselens::ui {

class Document;
class Folder;
class GraphView;

/// Searches as the user types, lights up what it finds, and goes from one match to the next.
class SearchField : public QLineEdit {
    Q_OBJECT

public:
    SearchField(Document& document, GraphView& view);

    /// From the selected node, and round again at the end.
    void goToMatch(bool forward);
    const std::vector<NodeId>& matches() const { return matches_; }

signals:
    /// matches() has changed. With no query there are none.
    void searched(bool hasQuery);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search();
    void showCount(const QString& fault = {});

    Document& document_;
    GraphView& view_;
    QLabel* count_;
    QTimer pause_;
    Job job_;
    std::shared_ptr<const Folder> folder_;
    std::vector<NodeId> matches_;
    std::optional<bool> waitingMove_; ///< Asked for while the search was under way.
};

} // namespace fuselens::ui
