#pragma once

#include "core/ir/ids.h"
#include "ui/document/jobs.h"

#include <QDialog>

#include <optional>

class QMenu;
class QPlainTextEdit;

namespace fuselens::ui {

class MainWindow;
class PassageLabel;

/// The text of the definitions, which it can load and save.
class DefinitionsDialog : public QDialog {
    Q_OBJECT

public:
    DefinitionsDialog(const QString& text, QWidget* parent = nullptr);

    QString text() const;
    void refuse(const QString& reason);

signals:
    void submitted();

private:
    void load();
    void save();

    QPlainTextEdit* editor_;
    PassageLabel* note_;
};

/// The commands that give unknown operators a meaning. It is the window's child.
class Definitions : public QObject {
    Q_OBJECT

public:
    explicit Definitions(MainWindow& window);

private:
    void fillContextMenu(QMenu& menu, NodeId node);
    /// The position after the Step that made the node, if that Step replaced anything.
    std::optional<std::size_t> positionOfRewrite(NodeId node) const;
    void defineAsReplaced(NodeId node, std::size_t position);
    void edit(const std::string& addition);
    /// `text` runs on another thread.
    void apply(std::function<std::string()> text, const QPointer<DefinitionsDialog>& dialog);

    MainWindow& window_;
    Job job_;
};

} // namespace fuselens::ui
