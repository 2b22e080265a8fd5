#pragma once

#include "ui/document/document.h"
#include "ui/text/aligned_text.h"

class QLabel;

namespace fuselens::ui {

/// The graph before and after the Step, or the selected pass, as its own compiler prints it.
class TextView : public QWidget {
    Q_OBJECT

public:
    explicit TextView(Document& document);

    /// 0 is before, and 1 after.
    CodeEditor& editor(std::size_t side) const { return *editors_.at(side); }
    /// Whether the text is that of the current Step.
    bool isCurrent() const { return !outdated_; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    void outdate();
    void list();
    void present(std::array<TextSide, 2> sides, bool hasBefore);
    void markSelection();
    void scrollTo(std::size_t row);

    Document& document_;
    std::array<QWidget*, 2> columns_{};
    std::array<QLabel*, 2> headings_{};
    std::array<CodeEditor*, 2> editors_{};
    std::array<std::vector<NodeId>, 2> nodes_;
    Job job_;
    bool outdated_ = true, selecting_ = false;
};

} // namespace fuselens::ui
