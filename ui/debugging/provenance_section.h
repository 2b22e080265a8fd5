#pragma once

#include "ui/document/jobs.h"

#include <QTimer>
#include <QWidget>

namespace fuselens::ui {

class Document;
class PassageLabel;

/// In the inspector: the nodes and source lines of the input that the selected node goes back to, the Steps that
/// change it, and what it has become at the end. Hidden for a node that no Step touches.
class ProvenanceSection : public QWidget {
    Q_OBJECT

public:
    explicit ProvenanceSection(Document& document, QWidget* parent = nullptr);

    QString text() const;

private:
    void refresh();
    void follow();

    Document& document_;
    PassageLabel* label_;
    Job following_;
    QTimer pause_;
};

} // namespace fuselens::ui
