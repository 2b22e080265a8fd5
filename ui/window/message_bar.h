#pragma once

#include <QWidget>

#include <functional>
#include <vector>

namespace fuselens::ui {

struct Message {
    enum class Tone : std::uint8_t { Note, Good, Warning, Error };
    /// Pressing it also dismisses the message.
    struct Button {
        QString label;
        std::function<void()> action;
    };

    QString text; ///< Plain text.
    Tone tone = Tone::Note;
    std::vector<Button> buttons{};
    /// A message replaces the one with the same topic.
    QString topic{};
};

/// Messages in place, above the canvas. Each stays until it is dismissed or replaced, or another file is opened.
class MessageBar : public QWidget {
    Q_OBJECT

public:
    explicit MessageBar(QWidget* parent = nullptr);

    void post(const Message& message);
    void postError(const QString& text) { post({text, Message::Tone::Error}); }
    void dismiss(const QString& topic);
    void clear();

    /// Oldest first.
    QStringList texts() const;

private:
    class Row;
    std::vector<Row*> rows_;
};

} // namespace fuselens::ui
