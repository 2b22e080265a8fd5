#pragma once

#include "ui/document/document.h"

#include <QWidget>

class QFormLayout;
class QLineEdit;

namespace fuselens::ui {

/// Fields for the current node's name, operator, type and arguments. Enter, or leaving a field, makes the edit.
class NodeForm : public QWidget {
    Q_OBJECT

public:
    explicit NodeForm(Document& document, QWidget* parent = nullptr);

    /// While it is off, or there is no node to edit, the form is hidden.
    void setEditing(bool editing);
    bool isEditing() const { return editing_; }
    void focusName();

signals:
    void editingChanged(bool editing);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QLineEdit* addField(const QString& name, void (NodeForm::*commit)(), int row = -1);
    void fill(QLineEdit* field, const QString& label, const QString& text, bool force);
    void refresh();
    void refreshResults(bool another);
    void commitName();
    void commitResults();
    void commitOperator();
    void commitModule();
    void commitType();
    void commitArguments();

    Document& document_;
    QFormLayout* form_;
    QLineEdit *name_, *operator_, *module_, *type_;
    /// The names of the results, where they are not the node's own; or of what the graph returns.
    std::vector<QLineEdit*> results_;
    std::vector<QString> resultNames_;
    /// The last that is in use is empty, and takes a further argument.
    std::vector<QLineEdit*> arguments_;
    std::size_t argumentsInUse_ = 0;
    /// Arguments past those that have a field.
    QStringList furtherArguments_;
    NodeId node_;
    bool editing_ = false;
};

} // namespace fuselens::ui
