#pragma once

#include "ui/kernels/kernel_list.h"

#include <QWidget>

class QStackedWidget;
class QTabBar;
class QTreeWidget;

namespace fuselens::ui {

class CodeEditor;
class NoteList;
class PassageLabel;

/// A sortable table of the kernels beside the chosen one's loops and code, or two fusions compared.
class KernelsPanel : public QWidget {
    Q_OBJECT

public:
    enum class Text : std::uint8_t { Loops, Body, Code };

    KernelsPanel(Document& document, KernelList& list);

    void showKernel(std::size_t kernel, std::optional<Text> text = {});
    /// With no path, compares with Fuselens' own kernels.
    void compareWith(const std::string& path);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void fillTable();
    void showHeading();
    void followSelection();
    void showText();
    void showComparison(const std::array<kernels::Fusion, 2>& fusions);
    std::optional<std::size_t> current() const;

    Document& document_;
    KernelList& list_;
    Job job_;
    PassageLabel* heading_;
    QStackedWidget* pages_;
    QTreeWidget* table_;
    QTabBar* texts_;
    CodeEditor* code_;
    NoteList* differences_;
    std::vector<std::vector<std::string>> differingNodes_;
    bool following_ = false;
};

} // namespace fuselens::ui
