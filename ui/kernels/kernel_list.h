#pragma once

#include "core/kernels/kernels.h"
#include "ui/document/document.h"

namespace fuselens::ui {

/// The kernels that go with the Document's position. A compiler's record is read as soon as it is open; any other graph
/// is gone through only while somebody wants it.
class KernelList : public QObject {
    Q_OBJECT

public:
    explicit KernelList(Document& document, QObject* parent);

    /// Null while it is being made.
    const kernels::Fusion* fusion() const { return fusion_ ? &*fusion_ : nullptr; }
    /// Whether it comes from a compiler's record.
    bool isRecorded() const;
    void setWanted(bool wanted);

    /// The kernels that compute the node, or that it stands for.
    std::vector<std::size_t> kernelsOf(NodeId node) const;
    /// What stands for the kernel in the graph on screen.
    std::vector<NodeId> nodesOf(std::size_t kernel) const;

signals:
    void changed();

private:
    void refresh();

    Document& document_;
    Job job_;
    bool wanted_ = false;
    std::weak_ptr<const trace::Trace> trace_;
    std::optional<std::size_t> position_;
    std::optional<kernels::Fusion> fusion_;
    std::unordered_multimap<std::string, std::size_t> byName_;
};

} // namespace fuselens::ui
