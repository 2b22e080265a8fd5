#pragma once

#include "ui/window/main_window.h"

#include <QTemporaryDir>

class QAbstractButton;

namespace fuselens::testing {

/// A MainWindow on screen at 1280 x 720, worked by keys and clicks, with settings and files in a folder of its own.
class ShownWindow {
public:
    ShownWindow();

    ui::MainWindow& window() const { return *window_; }
    ui::Document& document() const { return window_->document(); }
    template <typename Widget> Widget& find(const QString& name = {}) const
    {
        return *window_->findChild<Widget*>(name);
    }
    QString path(const QString& name) const { return folder_.filePath(name); }

    /// Waits for the passes and the drawing.
    void settle() const;
    /// Waits for the value checks and all other jobs too.
    void rest() const;
    void open(trace::Request request) const;
    /// Pastes `.flg` lines, without the header, to be run with these passes.
    void openLines(const std::string& lines, const std::string& passes) const;
    /// Closes without asking, and starts again with the same settings.
    void restart();

    /// To whatever has the focus.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
    void type(const QString& text) const;
    void clickNode(std::string_view name, Qt::KeyboardModifiers modifiers = {}) const;
    void clickButton(const QString& text) const;
    /// Drags from the first result of one node to an operand of another.
    void wire(std::string_view from, std::string_view to, std::uint32_t slot) const;
    /// Has `answer` called with the next modal dialog, once that is up.
    void whenAsked(std::function<void(QWidget& dialog)> answer) const;

    /// The graph after the Step as `.flg`, without the header.
    QString lines() const;
    /// The names of the selected nodes, with blanks between.
    QString selected() const;
    QString messages() const { return window_->messages().texts().join('\n'); }

private:
    QTemporaryDir folder_;
    std::unique_ptr<ui::MainWindow> window_;
};

/// Runs the event loop until `condition` holds. After two minutes, ends the program.
void waitUntil(const std::function<bool()>& condition);

} // namespace fuselens::testing
