#pragma once

#include "ui/kernels/kernels_panel.h"
#include "ui/widgets/passage.h"

namespace fuselens::ui {

/// Under a node: the kernel that it is in, and why its neighbours are in others. Under a fusion group: its loops.
class KernelSection : public PassageLabel {
    Q_OBJECT

public:
    KernelSection(Document& document, KernelList& list);

signals:
    void kernelWanted(std::size_t kernel, fuselens::ui::KernelsPanel::Text text);

private:
    void refresh();
    Passage recordedFacts(NodeId node);
    Span linkTo(std::size_t kernel, const QString& label, KernelsPanel::Text text);

    Document& document_;
    KernelList& list_;
};

} // namespace fuselens::ui
