#pragma once

#include "core/sources/declarations.h"

#include <QDialog>

class QLabel;
class QLineEdit;
class QSpinBox;
class QStandardItemModel;

namespace fuselens::ui {

/// What the user has changed about a graph's inputs.
struct InputChanges {
    trace::Declarations declarations{};
    std::string folder{}; ///< Of values to load; empty to keep those that are loaded.
    std::uint64_t seed = 0;
};

/// Asks for what a dump leaves out: the types of inputs, symbolic sizes, the classes of modules, and values.
class InputsDialog : public QDialog {
    Q_OBJECT

public:
    /// What a row takes.
    enum class Asks : std::uint8_t { Type, Class, Size };

    InputsDialog(const Graph& graph, std::uint64_t seed, QWidget* parent = nullptr);

    InputChanges changes() const;
    /// Keeps the dialog open, with what was typed, and says why.
    void refuse(const QString& reason);

signals:
    /// Apply was pressed. Answer with accept() or refuse().
    void submitted();

private:
    void addRows(const Graph& graph);
    /// Says so if a size is no number.
    void submit();
    void addRow(const std::string& name, Asks asks, const QString& role, const std::string& current);

    QStandardItemModel* rows_;
    QLineEdit* folder_;
    QSpinBox* seed_;
    QLabel* refusal_;
};

} // namespace fuselens::ui
