#include "ui/window/message_bar.h"

#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostRows = 3;
constexpr int mostLines = 4;

const theme::Tone& toneOf(Message::Tone tone)
{
    const theme::Colours& colours = theme::colours();
    switch (tone) {
    case Message::Tone::Good:
        return colours.good;
    case Message::Tone::Warning:
        return colours.warning;
    case Message::Tone::Error:
        return colours.error;
    case Message::Tone::Note:
        break;
    }
    return colours.accent;
}

Span signOf(Message::Tone tone)
{
    switch (tone) {
    case Message::Tone::Good:
        return {"✓  ", Ink::Good, true};
    case Message::Tone::Warning:
        return {"!  ", Ink::Warning, true};
    case Message::Tone::Error:
        return {"✕  ", Ink::Error, true};
    case Message::Tone::Note:
        break;
    }
    return {};
}

} // namespace

class MessageBar::Row : public QWidget {
public:
    Row(const Message& posted, MessageBar& bar) : QWidget(&bar), message(posted)
    {
        auto* layout = new QHBoxLayout(this);
        layout->setContentsMargins(14, 5, 6, 5);
        auto* label = new PassageLabel(mostLines);
        label->setPassage({signOf(message.tone), {message.text}});
        layout->addWidget(label, 1, Qt::AlignVCenter);
        for (const Message::Button& choice : message.buttons) {
            auto* button = new QPushButton(choice.label);
            layout->addWidget(button);
            connect(button, &QPushButton::clicked, &bar, [&bar, topic = message.topic, action = choice.action] {
                bar.dismiss(topic);
                action();
            });
        }
        auto* close = new QToolButton;
        close->setText("×");
        close->setAutoRaise(true);
        close->setToolTip(MessageBar::tr("Dismiss"));
        layout->addWidget(close);
        connect(close, &QToolButton::clicked, &bar, [&bar, topic = message.topic] { bar.dismiss(topic); });
    }

    const Message message;

protected:
    void paintEvent(QPaintEvent*) override
    {
        QPainter painter(this);
        painter.fillRect(rect(), toneOf(message.tone).pale);
        painter.fillRect(0, 0, 3, height(), toneOf(message.tone).strong);
        painter.fillRect(0, height() - 1, width(), 1, theme::colours().border);
    }
};

MessageBar::MessageBar(QWidget* parent) : QWidget(parent)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
}

void MessageBar::post(const Message& message)
{
    dismiss(message.topic);
    if (rows_.size() == mostRows)
        dismiss(rows_.front()->message.topic);
    rows_.push_back(new Row(message, *this));
    layout()->addWidget(rows_.back());
}

void MessageBar::dismiss(const QString& topic)
{
    std::erase_if(rows_, [&](Row* row) {
        if (row->message.topic != topic)
            return false;
        row->hide();
        row->deleteLater();
        return true;
    });
}

void MessageBar::clear()
{
    while (!rows_.empty())
        dismiss(rows_.back()->message.topic);
}

QStringList MessageBar::texts() const
{
    QStringList texts;
    for (const Row* row : rows_)
        texts << row->message.text;
    return texts;
}

} // namespace fuselens::ui
