#include "ui/window/welcome_page.h"

#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace fuselens::ui {

namespace {

constexpr int pageWidth = 1020;
constexpr int columns = 3;

class DropZone : public QWidget {
protected:
    void paintEvent(QPaintEvent*) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(theme::colours().boxBorder, 1.5, Qt::DashLine));
        painter.setBrush(theme::colours().panel);
        painter.drawRoundedRect(rect().adjusted(1, 1, -1, -1), 10, 10);
    }
};

QLabel* label(const QString& text, const char* role, double scale = 1)
{
    auto* made = new QLabel(text);
    made->setTextFormat(Qt::PlainText);
    made->setProperty("role", role);
    made->setWordWrap(true);
    if (scale != 1)
        made->setStyleSheet(
            QStringLiteral("font-weight: bold; font-size: %1pt").arg(qRound(made->font().pointSizeF() * scale)));
    return made;
}

} // namespace

class WelcomePage::Card : public QAbstractButton {
public:
    Card(WelcomePage& page, const WelcomeEntry& entry) : page_(page), entry_(entry)
    {
        setText(entry.title);
        setToolTip(plainTooltip(entry.summary));
        setCursor(Qt::PointingHandCursor);
        setAttribute(Qt::WA_Hover);
        setFocusPolicy(Qt::TabFocus);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        connect(this, &QAbstractButton::clicked, this, entry.open);
    }

    QSize sizeHint() const override
    {
        return QSize(200, 3 * PassageLayout::lineHeight(font()) + pictureHeight()).grownBy(margins);
    }

protected:
    void paintEvent(QPaintEvent*) override
    {
        const theme::Colours& colours = theme::colours();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(underMouse() || hasFocus() ? colours.accent.strong : colours.border);
        painter.setBrush(isDown() ? colours.accent.pale : colours.panel);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
        QRect room = rect().marginsRemoved(margins);
        if (entry_.picture && page_.pictureOf(entry_)) {
            painter.save();
            painter.translate(room.topLeft());
            painter.scale(pictureScale, pictureScale);
            page_.pictureOf(entry_)(painter, QRectF({}, QSizeF(room.width(), pictureHeight() - 6) / pictureScale));
            painter.restore();
        }
        room.setTop(room.top() + pictureHeight());
        const Passage title{{text(), Ink::Accent, true}}, summary{{entry_.summary, Ink::Muted}};
        PassageLayout(title, font(), room.width(), 1).draw(painter, room.topLeft());
        PassageLayout(summary, font(), room.width(), 2)
            .draw(painter, room.topLeft() + QPoint(0, PassageLayout::lineHeight(font())));
    }

private:
    int pictureHeight() const { return entry_.picture ? 5 * PassageLayout::lineHeight(font()) : 0; }

    static constexpr QMargins margins{12, 8, 12, 8};
    static constexpr double pictureScale = 0.72;
    WelcomePage& page_;
    WelcomeEntry entry_;
};

WelcomePage::WelcomePage(QWidget* parent) : QScrollArea(parent)
{
    setWidgetResizable(true);
    setBackgroundRole(QPalette::AlternateBase);
}

WelcomePage::~WelcomePage()
{
    picturing_.cancel();
}

const WelcomePage::Painter& WelcomePage::pictureOf(const WelcomeEntry& entry)
{
    const auto [known, isNew] = pictures_.try_emplace(entry.title);
    if (isNew) {
        pool_.send([this, entry, progress = picturing_] {
            try {
                pool_.reply([this, title = entry.title, painter = entry.picture(progress)] {
                    pictures_[title] = painter;
                    widget()->update();
                });
            } catch (const Cancelled&) {
                return;
            }
        });
    }
    return known->second;
}

void WelcomePage::addCommand(const QString& label, QAction* action)
{
    commands_.emplace_back(label, action);
}

void WelcomePage::addSection(const QString& title, std::function<std::vector<WelcomeEntry>()> entries)
{
    sections_.push_back({title, std::move(entries)});
}

QWidget* WelcomePage::makeDropZone()
{
    auto* zone = new DropZone;
    auto* layout = new QVBoxLayout(zone);
    layout->setContentsMargins(20, 20, 20, 20);
    for (QLabel* line :
         {label(tr("Drop or paste a dump here"), "", 1.3),
          label(tr("torch.fx, Inductor, TorchScript, ONNX, XLA, MLIR or Concrete: one graph, a log, or a "
                   "folder with a dump for each pass"),
                "muted")}) {
        line->setAlignment(Qt::AlignCenter);
        layout->addWidget(line);
    }
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (const auto& [text, action] : commands_) {
        auto* button = new QPushButton(text);
        button->setProperty("primary", buttons->count() == 1);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button);
    }
    buttons->addStretch();
    layout->addSpacing(6);
    layout->addLayout(buttons);
    return zone;
}

void WelcomePage::showEvent(QShowEvent* event)
{
    QScrollArea::showEvent(event);
    auto* column = new QWidget;
    column->setMaximumWidth(pageWidth);
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(8);
    layout->addWidget(label("Fuselens", "", 2.2));
    layout->addWidget(label(tr("See what each fusion changed, why, and whether the graph is still right."), "muted"));
    layout->addSpacing(6);
    layout->addWidget(makeDropZone());
    for (const Section& section : sections_) {
        const std::vector<WelcomeEntry> entries = section.entries();
        if (entries.empty())
            continue;
        layout->addSpacing(10);
        layout->addWidget(label(section.title.toUpper(), "heading"));
        auto* grid = new QGridLayout;
        for (int index = 0; index < columns; ++index)
            grid->setColumnStretch(index, 1);
        for (const WelcomeEntry& entry : entries)
            grid->addWidget(new Card(*this, entry), grid->count() / columns, grid->count() % columns);
        layout->addLayout(grid);
    }
    layout->addStretch();

    auto* page = new QWidget;
    auto* centred = new QHBoxLayout(page);
    centred->setContentsMargins(24, 18, 24, 18);
    centred->addStretch();
    centred->addWidget(column, 1000);
    centred->addStretch();
    setWidget(page);
}

} // namespace fuselens::ui
