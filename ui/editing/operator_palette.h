#pragma once

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace fuselens {
class Graph;
}

namespace fuselens::ui {

/// A pop-up list of what can be added to a graph in its dialect, narrowed by typing any spelling. It deletes itself.
class OperatorPalette : public QFrame {
    Q_OBJECT

public:
    OperatorPalette(const Graph& graph, QWidget* parent);

signals:
    /// An operator's name, "input" or "constant".
    void chosen(const QString& name);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Entry {
        QString name, detail;
        QString spellings; ///< In lower case.
    };

    void narrow();
    void choose();

    std::vector<Entry> entries_;
    QLineEdit* search_;
    QListWidget* list_;
};

} // namespace fuselens::ui
