#include "tests/ui/support/shown_window.h"

#include "core/ir/names.h"
#include "tests/support/graphs.h"
#include "ui/canvas/graph_view.h"
#include "ui/launch.h"
#include "ui/theme/theme.h"

#include <QAbstractButton>
#include <QApplication>
#include <QSettings>
#include <QTest>
#include <QTimer>

namespace fuselens::testing {

void waitUntil(const std::function<bool()>& condition)
{
    if (!QTest::qWaitFor(condition, 120'000))
        qFatal("waited in vain");
}

ShownWindow::ShownWindow()
{
    qputenv("XDG_DATA_HOME", folder_.path().toUtf8());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.path());
    QApplication::setOrganizationName("fuselens");
    ui::theme::apply(ui::theme::Mode::Light);
    restart();
}

void ShownWindow::restart()
{
    window_.reset();
    window_ = std::make_unique<ui::MainWindow>(ui::allFeatures());
    window_->canvas().setAnimated(false);
    window_->resize(1280, 720);
    window_->show();
    settle();
}

void ShownWindow::settle() const
{
    waitUntil([&] { return document().isSettled() && (!document().isOpen() || window_->canvas().isDrawn()); });
    if (QApplication::activeWindow() != window_.get()) {
        window_->activateWindow();
        waitUntil([&] { return window_->isActiveWindow(); });
    }
}

void ShownWindow::rest() const
{
    settle();
    waitUntil([&] { return document().jobs().isIdle(); });
}

void ShownWindow::open(trace::Request request) const
{
    window_->open(std::move(request));
    settle();
}

void ShownWindow::openLines(const std::string& lines, const std::string& passes) const
{
    open({.pasted = "flg 1 fx\n" + lines, .passes = passes});
}

void ShownWindow::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const
{
    QWidget* focused = QApplication::focusWidget();
    QTest::keyClick(focused != nullptr ? focused : window_.get(), key, modifiers);
}

void ShownWindow::type(const QString& text) const
{
    QTest::keyClicks(QApplication::focusWidget(), text);
}

void ShownWindow::clickNode(std::string_view name, Qt::KeyboardModifiers modifiers) const
{
    const ui::GraphView& canvas = window_->canvas();
    const QRectF box = canvas.rectInPane(nodeNamed(document().graph(), name));
    if (box.isNull())
        qFatal("%s is not drawn", std::string(name).c_str());
    QTest::mouseClick(canvas.pane(), Qt::LeftButton, modifiers, box.center().toPoint());
    window_->canvas().setFocus();
}

void ShownWindow::clickButton(const QString& text) const
{
    QCoreApplication::processEvents();
    for (QAbstractButton* button : window_->findChildren<QAbstractButton*>()) {
        if (button->isVisible() && button->text() == text)
            return QTest::mouseClick(button, Qt::LeftButton);
    }
    qFatal("there is no button called %s", qPrintable(text));
}

void ShownWindow::wire(std::string_view from, std::string_view to, std::uint32_t slot) const
{
    const ui::GraphView& canvas = window_->canvas();
    const QPoint start = canvas.resultPort(nodeNamed(document().graph(), from)).toPoint();
    const QPoint end = canvas.operandPort({nodeNamed(document().graph(), to), slot}).toPoint();
    QTest::mousePress(canvas.pane(), Qt::LeftButton, {}, start);
    QTest::mouseMove(canvas.pane(), (start + end) / 2);
    QTest::mouseMove(canvas.pane(), end);
    QTest::mouseRelease(canvas.pane(), Qt::LeftButton, {}, end);
    settle();
}

void ShownWindow::whenAsked(std::function<void(QWidget& dialog)> answer) const
{
    auto* poll = new QTimer(window_.get());
    QObject::connect(poll, &QTimer::timeout, [poll, answer = std::move(answer)] {
        if (QWidget* dialog = QApplication::activeModalWidget()) {
            poll->stop();
            answer(*dialog);
        }
    });
    poll->start(10);
}

QString ShownWindow::lines() const
{
    return QString::fromStdString(linesOf(document().graph())).trimmed();
}

QString ShownWindow::selected() const
{
    QStringList names;
    for (const NodeId node : document().selection())
        names << QString::fromStdString(nameOf(document().stateWith(node)->graph, node));
    return names.join(' ');
}

} // namespace fuselens::testing
