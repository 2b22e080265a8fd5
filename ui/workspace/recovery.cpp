#include "ui/workspace/recovery.h"

#include "core/base/files.h"
#include "core/sources/weights_file.h"

#include <QDateTime>
#include <QDir>
#include <QLocale>
#include <QLockFile>
#include <QStandardPaths>
#include <QUuid>

namespace fuselens::ui {

namespace {

constexpr int pauseMilliseconds = 1000;

/// Null if a running process holds it.
std::unique_ptr<QLockFile> lockFor(const QString& path)
{
    auto lock = std::make_unique<QLockFile>(path + ".lock");
    lock->setStaleLockTime(0);
    return lock->tryLock() ? std::move(lock) : nullptr;
}

QString weightsOf(const QString& copy)
{
    return QString::fromStdString(trace::WeightsFile::pathBeside(copy.toStdString()));
}

/// A window that is killed with nothing unsaved leaves weights that belong to no copy.
void removeStrayWeights(const QDir& folder)
{
    for (const QFileInfo& weights :
         folder.entryInfoList({weightsOf('*' + QString(trace::workspaceExtension))}, QDir::Files)) {
        const QString copy = folder.filePath(weights.completeBaseName());
        if (!QFile::exists(copy) && lockFor(copy))
            QFile::remove(weights.filePath());
    }
}

} // namespace

Recovery::Recovery(MainWindow& window, Saving& saving)
    : QObject(&window), window_(window), saving_(saving),

      job_(window.document().jobs(), Jobs::Kind::Background)
{
    pause_.setSingleShot(true);
    pause_.setInterval(pauseMilliseconds);
    job_.onFailed = [this](const QString& why) {
        window_.showStatus(tr("No recovery copy could be kept. %1").arg(why));
    };
    connect(&pause_, &QTimer::timeout, this, &Recovery::writeCopy);
    connect(&saving, &Saving::workChanged, this, &Recovery::schedule);
    connect(&window.document(), &Document::opened, this, [this] {
        release();
        schedule();
        if (orphanState_ == OrphanState::Opening && saving_.hasUnsavedWork())
            orphanState_ = OrphanState::Recovered;
        else if (orphanLock_ && orphanState_ == OrphanState::Offered)
            offer();
    });
    connect(&window.document(), &Document::openFailed, this, [this] {
        if (orphanState_ == OrphanState::Opening)
            offer();
    });
}

Recovery::~Recovery()
{
    release();
    if (orphanState_ == OrphanState::Recovered)
        dropOrphan();
}

QString Recovery::folder()
{
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery";
}

void Recovery::schedule()
{
    if (!saving_.hasUnsavedWork())
        removeCopy();
    else if (!pause_.isActive())
        pause_.start();
}

void Recovery::writeCopy()
{
    if (job_.isRunning() || !window_.document().isSettled()) {
        pause_.start();
        return;
    }
    if (!lock_) {
        path_ = folder() + '/' + QUuid::createUuid().toString(QUuid::Id128) + trace::workspaceExtension;
        QDir().mkpath(folder());
        lock_ = lockFor(path_);
        weights_ = std::make_shared<trace::WeightsFile>(path_.toStdString());
    }
    job_.start(
        {},
        [write = saving_.snapshot(weights_), path = path_.toStdString(), writing = writing_](const Progress& progress) {
            const std::string bytes = write(progress);
            const std::lock_guard guard(*writing);
            progress.check();
            writeFile(path, bytes);
            return true;
        },
        [this](bool) {
            if (orphanState_ == OrphanState::Recovered)
                dropOrphan();
        });
}

void Recovery::removeCopy()
{
    pause_.stop();
    job_.cancel();
    if (!lock_)
        return;
    const std::lock_guard guard(*writing_);
    QFile::remove(path_);
}

void Recovery::release()
{
    removeCopy();
    weights_.reset();
    lock_.reset();
}

void Recovery::dropOrphan()
{
    QFile::remove(orphan_);
    QFile::remove(weightsOf(orphan_));
    orphanLock_.reset();
    orphanState_ = OrphanState::Offered;
}

void Recovery::offer()
{
    removeStrayWeights(QDir(folder()));
    for (const QFileInfo& copy :
         QDir(folder()).entryInfoList({'*' + QString(trace::workspaceExtension)}, QDir::Files, QDir::Time)) {
        if (orphanLock_)
            break;
        orphan_ = copy.filePath();
        orphanLock_ = lockFor(orphan_);
    }
    if (!orphanLock_)
        return;
    orphanState_ = OrphanState::Offered;
    const auto recover = [this] {
        if (!saving_.mayDiscard())
            return offer();
        orphanState_ = OrphanState::Opening;
        saving_.openWorkspace(orphan_, Saving::Origin::Recovered);
    };
    const auto discard = [this] {
        dropOrphan();
        offer();
    };
    const QString when = QLocale().toString(QFileInfo(orphan_).lastModified(), QLocale::ShortFormat);
    window_.messages().post({tr("Fuselens stopped with unsaved work from %1.").arg(when),
                             Message::Tone::Warning,
                             {{tr("Recover"), recover}, {tr("Discard"), discard}},
                             "recovery"});
}

} // namespace fuselens::ui
