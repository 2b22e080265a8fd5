#pragma once

#include "ui/document/document.h"
#include "ui/widgets/code_editor.h"

class QPushButton;

namespace fuselens::ui {

class PassageLabel;

/// The table of fuse-patterns as YAML. Whenever typing pauses on text that can be read, the passes run with it.
class RulesPanel : public QWidget {
    Q_OBJECT

public:
    explicit RulesPanel(Document& document, QWidget* parent = nullptr);

    CodeEditor& editor() const { return *editor_; }

private:
    const std::vector<passes::PatternRule>& rulesInForce() const;
    void follow();
    void applyText();
    void setRules(std::optional<std::vector<passes::PatternRule>> rules);

    Document& document_;
    CodeEditor* editor_;
    PassageLabel* status_;
    QPushButton* reset_;
    QTimer pause_;
    /// What the text meant when it could last be read. While the pipeline agrees, the user's own layout stays.
    std::optional<std::vector<passes::PatternRule>> meant_;
};

} // namespace fuselens::ui
