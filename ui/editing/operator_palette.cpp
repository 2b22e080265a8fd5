#include "ui/editing/operator_palette.h"

#include "core/ops/definition.h"
#include "core/ops/insertion.h"
#include "ui/widgets/passage.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>

#include <array>

namespace fuselens::ui {

OperatorPalette::OperatorPalette(const Graph& graph, QWidget* parent)
    : QFrame(parent, Qt::Popup), entries_{{"input", tr(": a new input of the graph"), "placeholder"},
                                          {"constant", tr(": a tensor of your own"), "literal"}},
      search_(new QLineEdit), list_(new QListWidget)
{
    for (const ops::Definition* definition : ops::definitions()) {
        if (!ops::canSpell(graph, definition->name))
            continue;
        QStringList required, spellings{oneLine(nameOf(definition->family))};
        for (std::size_t index = 0; index < definition->required; ++index)
            required << oneLine(definition->arguments[index]);
        for (const std::string& spelling : definition->spellings)
            spellings << oneLine(spelling);
        entries_.push_back({oneLine(definition->name), '(' + required.join(", ") + ')', spellings.join(' ').toLower()});
    }

    setAttribute(Qt::WA_DeleteOnClose);
    setFrameStyle(Box | Plain);
    setForegroundRole(QPalette::Mid);
    search_->setPlaceholderText(tr("Add an operator that reads the selection"));
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setSpacing(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(search_);
    layout->addWidget(list_);
    resize(380, 320);
    search_->setFocus();

    connect(search_, &QLineEdit::textChanged, this, &OperatorPalette::narrow);
    connect(search_, &QLineEdit::returnPressed, this, &OperatorPalette::choose);
    connect(list_, &QListWidget::itemClicked, this, &OperatorPalette::choose);
    narrow();
}

void OperatorPalette::narrow()
{
    const QString wanted = search_->text().trimmed().toLower();
    std::array<std::vector<const Entry*>, 4> byCloseness;
    for (const Entry& entry : entries_) {
        const std::array fits{entry.name == wanted, entry.name.startsWith(wanted), entry.name.contains(wanted),
                              entry.spellings.contains(wanted)};
        if (const auto closest = std::ranges::find(fits, true); closest != fits.end())
            byCloseness[static_cast<std::size_t>(closest - fits.begin())].push_back(&entry);
    }
    list_->clear();
    for (const auto& entries : byCloseness) {
        for (const Entry* entry : entries)
            (new QListWidgetItem(entry->name + entry->detail, list_))->setData(Qt::UserRole, entry->name);
    }
    list_->setCurrentRow(0);
}

void OperatorPalette::choose()
{
    if (list_->currentItem() == nullptr)
        return;
    close();
    emit chosen(list_->currentItem()->data(Qt::UserRole).toString());
}

void OperatorPalette::keyPressEvent(QKeyEvent* event)
{
    if ((event->key() == Qt::Key_Down || event->key() == Qt::Key_Up) && list_->count() > 0)
        list_->setCurrentRow(
            std::clamp(list_->currentRow() + (event->key() == Qt::Key_Down ? 1 : -1), 0, list_->count() - 1));
    else
        QFrame::keyPressEvent(event);
}

} // namespace fuselens::ui
