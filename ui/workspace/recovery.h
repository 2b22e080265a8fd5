#pragma once

#include "ui/workspace/saving.h"

#include <QTimer>

#include <mutex>

class QLockFile;

namespace fuselens::ui {

/// Keeps a copy of a window's unsaved work on disk, and offers the copies that a killed Fuselens left behind.
class Recovery : public QObject {
    Q_OBJECT

public:
    Recovery(MainWindow& window, Saving& saving);
    /// Removes the copy: the window asked about its work before it closed.
    ~Recovery() override;

    /// Posts a message if there is a copy that no running window owns.
    void offer();

    static QString folder();

private:
    void schedule();
    void writeCopy();
    void removeCopy();
    /// Also removes the weights, which otherwise stay for the next copy.
    void release();
    void dropOrphan();

    MainWindow& window_;
    Saving& saving_;
    QString path_;
    std::unique_ptr<QLockFile> lock_;
    std::shared_ptr<trace::WeightsFile> weights_;
    /// Held while the copy is written, so that a removal is never undone by a write that was under way.
    std::shared_ptr<std::mutex> writing_ = std::make_shared<std::mutex>();
    QTimer pause_;
    Job job_;

    /// The copy on offer. It is locked, and stays until the user discards it or their work is safe again.
    QString orphan_;
    std::unique_ptr<QLockFile> orphanLock_;
    enum class OrphanState : std::uint8_t { Offered, Opening, Recovered } orphanState_ = OrphanState::Offered;
};

} // namespace fuselens::ui
