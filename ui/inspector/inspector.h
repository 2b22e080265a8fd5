#pragma once

#include "ui/inspector/node_facts.h"

#include <QScrollArea>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace fuselens::ui {

/// The current node's facts, whatever sections features add, and the Step's working.
class Inspector : public QScrollArea {
    Q_OBJECT

public:
    explicit Inspector(Document& document, QWidget* parent = nullptr);

    /// Goes under the node's facts. It should hide itself when it has nothing to say of Document::currentNode().
    void addSection(QWidget* section);
    /// The same, above the facts.
    void addLeadingSection(QWidget* section);
    /// The form goes above the facts. Its button goes beside "Open body", while the node is one that can be edited.
    void setForm(QWidget* form, QWidget* button);
    /// The text of the fact with this label, or null if it is not shown.
    PassageLabel* fact(const QString& label) const;

    /// Until the selection or the Step changes. They are also shown whenever there is no current node.
    void showModel();

    QSize sizeHint() const override { return {290, 340}; }

signals:
    void bodyRequested(fuselens::NodeId node, std::size_t body);

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Table;
    void refresh() { present(document_.currentNode()); }
    void present(NodeId node);
    void openBody();

    Document& document_;
    NodeFacts facts_;
    PassageLabel* hint_;
    Table* nodeTable_;
    QPushButton* openBody_;
    QWidget* formButton_ = nullptr;
    QBoxLayout* buttons_;
    QBoxLayout* sections_;
    QLabel* stepHeading_;
    Table* stepTable_;
};

} // namespace fuselens::ui
