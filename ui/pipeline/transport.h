#pragma once

#include <QObject>
#include <QTimer>

#include <functional>

class QAction;
class QLabel;
class QMenu;
class QSlider;
class QToolBar;

namespace fuselens::ui {

class Document;

/// The commands and the slider that move through the Trace.
class Transport : public QObject {
    Q_OBJECT

public:
    /// Playing waits for `isReady` before each Step, so that none goes by unseen.
    Transport(Document& document, std::function<bool()> isReady, QObject* parent);

    void fillMenu(QMenu& menu) const;
    void fillToolbar(QToolBar& toolbar);

private:
    QAction* command(const QString& text, const QString& button, const QKeySequence& key, std::function<void()> move);
    void nextPass();
    void previousPass();
    void step(bool forward);
    void goToKind(bool forward);
    void goToLike(bool forward);
    void setPlaying(bool playing);
    void advance();
    void refresh();

    Document& document_;
    std::function<bool()> isReady_;
    QTimer player_;
    QAction *first_, *previousPass_, *previousStep_, *play_, *nextStep_, *nextPass_, *last_;
    QList<QAction*> byKind_;
    QSlider* slider_ = nullptr;
    QLabel* counter_ = nullptr;
};

} // namespace fuselens::ui
