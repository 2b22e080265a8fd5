#pragma once

#include "ui/document/thread_pool.h"
#include "ui/window/main_window.h"

#include <QScrollArea>

namespace fuselens::ui {

/// What the window shows with no file: where to drop a dump, and lists of things to open.
class WelcomePage : public QScrollArea {
    Q_OBJECT

public:
    explicit WelcomePage(QWidget* parent = nullptr);
    ~WelcomePage() override;

    /// A button under "Drop or paste a dump here". The first stands out.
    void addCommand(const QString& label, QAction* action);
    void addSection(const QString& title, std::function<std::vector<WelcomeEntry>()> entries);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Section {
        QString title;
        std::function<std::vector<WelcomeEntry>()> entries;
    };

    using Painter = std::function<void(QPainter& painter, const QRectF& room)>;
    class Card;

    QWidget* makeDropZone();
    /// Empty until it is ready.
    const Painter& pictureOf(const WelcomeEntry& entry);

    std::vector<std::pair<QString, QAction*>> commands_;
    std::vector<Section> sections_;
    std::map<QString, Painter> pictures_; ///< By title.
    Progress picturing_;
    ThreadPool pool_{1};
};

} // namespace fuselens::ui
