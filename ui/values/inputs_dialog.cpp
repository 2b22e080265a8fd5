#include "ui/values/inputs_dialog.h"

#include "core/formats/flg/flg.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/sources/bound_sizes.h"
#include "ui/widgets/passage.h"

#include <QCompleter>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <QTableView>

#include <limits>
#include <set>

namespace fuselens::ui {

namespace {

enum Column : std::uint8_t { NameColumn, RoleColumn, TextColumn };
constexpr int originalRole = Qt::UserRole;
constexpr int asksRole = Qt::UserRole + 1;

using Asks = InputsDialog::Asks;

Asks asksAt(const QModelIndex& index)
{
    return static_cast<Asks>(index.data(asksRole).toInt());
}

QString exampleFor(const QModelIndex& index)
{
    if (asksAt(index) == Asks::Size)
        return InputsDialog::tr("open, or a number such as 128");
    return asksAt(index) == Asks::Class ? InputsDialog::tr("a class, such as Linear(64, 10)")
                                        : InputsDialog::tr("a type, such as f32[1,3,224,224]");
}

/// Shows an example in an empty cell, and completes the classes of modules.
class DeclarationDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                          const QModelIndex& index) const override
    {
        auto* editor = new QLineEdit(parent);
        editor->setPlaceholderText(exampleFor(index));
        if (asksAt(index) == Asks::Class) {
            QStringList classes;
            for (const std::string& name : ops::moduleClasses())
                classes.append(QString::fromStdString(name));
            editor->setCompleter(new QCompleter(classes, editor));
            editor->completer()->setCaseSensitivity(Qt::CaseInsensitive);
            // Not a popup: if that is the active window when its editor is deleted, Qt 6.4 crashes in the dialog.
            editor->completer()->setCompletionMode(QCompleter::InlineCompletion);
        }
        return editor;
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        if (option->text.isEmpty()) {
            option->text = exampleFor(index);
            option->palette.setColor(QPalette::Text, colourOf(Ink::Faint));
        }
    }
};

std::string moduleText(const Node& node)
{
    return node.module ? toString(formats::literalOf(*node.module)) : std::string();
}

QTableView* tableOver(QStandardItemModel* rows)
{
    auto* table = new QTableView;
    table->setModel(rows);
    table->setItemDelegateForColumn(TextColumn, new DeclarationDelegate(table));
    table->setEditTriggers(QAbstractItemView::AllEditTriggers);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    table->setTabKeyNavigation(false);
    table->setWordWrap(false);
    table->verticalHeader()->hide();
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    table->horizontalHeader()->setStretchLastSection(true);
    table->setColumnWidth(NameColumn, 220);
    return table;
}

} // namespace

InputsDialog::InputsDialog(const Graph& graph, std::uint64_t seed, QWidget* parent)
    : QDialog(parent), rows_(new QStandardItemModel(this)), folder_(new QLineEdit), seed_(new QSpinBox),
      refusal_(new QLabel)
{
    setWindowTitle(tr("Inputs and modules"));
    rows_->setHorizontalHeaderLabels({tr("Name"), tr("Kind"), tr("Type, size or class")});
    addRows(graph);

    folder_->setObjectName("folder");
    folder_->setPlaceholderText(tr("A folder of NAME.npy or input_N.pb files"));
    auto* browse = new QPushButton(tr("&Browse…"));
    browse->setAutoDefault(false);
    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString chosen = QFileDialog::getExistingDirectory(this, tr("Load inputs"), folder_->text());
            !chosen.isEmpty())
            folder_->setText(chosen);
    });
    auto* folderRow = new QHBoxLayout;
    folderRow->addWidget(folder_, 1);
    folderRow->addWidget(browse);
    seed_->setRange(0, std::numeric_limits<int>::max());
    seed_->setValue(static_cast<int>(seed));
    seed_->setToolTip(tr("Whatever has no value gets seeded random values that suit its use."));
    refusal_->setObjectName("refusal");
    refusal_->setTextFormat(Qt::PlainText);
    refusal_->setWordWrap(true);
    refusal_->setStyleSheet("color: " + colourOf(Ink::Error).name());
    refusal_->hide();

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(tr("Apply"), QDialogButtonBox::AcceptRole)->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &InputsDialog::submit);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* form = new QFormLayout;
    form->addRow(tr("Load values from"), folderRow);
    form->addRow(tr("Random &seed"), seed_);
    auto* layout = new QVBoxLayout(this);
    QTableView* table = tableOver(rows_);
    layout->addWidget(table, 1);
    layout->addLayout(form);
    layout->addWidget(refusal_);
    layout->addWidget(buttons);
    resize(680, 440);
    table->setCurrentIndex(rows_->index(0, TextColumn));
}

void InputsDialog::addRows(const Graph& graph)
{
    const auto addValues = [&](bool parameters) {
        for (const NodeId id : graph.nodes()) {
            const Node& node = graph.node(id);
            const bool isFed =
                node.kind == NodeKind::Input || (node.kind == NodeKind::Parameter && node.bodies.empty());
            if (!isFed || !node.result() || node.storedValue() != nullptr
                || ops::isParameter(graph, node.result()) != parameters)
                continue;
            const Value& value = graph.value(node.result());
            addRow(value.name, Asks::Type, parameters ? tr("parameter") : tr("input"),
                   value.type.isKnown() ? toString(value.type) : std::string());
        }
    };
    // Ahead of the inputs, of which Dynamo makes hundreds.
    for (const auto& [name, size] : trace::inputSizesOf(graph))
        addRow(name, Asks::Size, tr("size"), size == trace::leftOpen ? std::string() : std::to_string(size));
    addValues(false);
    std::set<std::string> paths;
    for (const NodeId id : allNodes(graph)) {
        if (const Node& node = graph.node(id); node.form == Form::Module && paths.insert(node.op.str()).second)
            addRow(node.op.str(), Asks::Class, tr("module"), moduleText(node));
    }
    addValues(true);
}

void InputsDialog::addRow(const std::string& name, Asks asks, const QString& role, const std::string& current)
{
    const QList row{new QStandardItem(QString::fromStdString(name)), new QStandardItem(role),
                    new QStandardItem(QString::fromStdString(current))};
    row[NameColumn]->setEditable(false);
    row[RoleColumn]->setEditable(false);
    row[TextColumn]->setData(row[TextColumn]->text(), originalRole);
    row[TextColumn]->setData(static_cast<int>(asks), asksRole);
    rows_->appendRow(row);
}

InputChanges InputsDialog::changes() const
{
    InputChanges changes{.folder = folder_->text().trimmed().toStdString(),
                         .seed = static_cast<std::uint64_t>(seed_->value())};
    for (int row = 0; row < rows_->rowCount(); ++row) {
        const QStandardItem& item = *rows_->item(row, TextColumn);
        const QString text = item.text().trimmed();
        const std::string name = rows_->item(row, NameColumn)->text().toStdString();
        const Asks asks = asksAt(item.index());
        if (text == item.data(originalRole).toString())
            continue;
        if (asks == Asks::Size)
            changes.declarations.sizes.emplace(name, text.isEmpty() ? trace::leftOpen : text.toLongLong());
        else if (!text.isEmpty())
            (asks == Asks::Class ? changes.declarations.modules : changes.declarations.types)
                .emplace(name, text.toStdString());
    }
    return changes;
}

void InputsDialog::submit()
{
    for (int row = 0; row < rows_->rowCount(); ++row) {
        const QStandardItem& item = *rows_->item(row, TextColumn);
        const QString text = item.text().trimmed();
        bool isNumber = false;
        if (asksAt(item.index()) == Asks::Size && !text.isEmpty() && (text.toLongLong(&isNumber) < 0 || !isNumber)) {
            refuse(tr("The size %1 must be a whole number, not '%2'.").arg(rows_->item(row, NameColumn)->text(), text));
            return;
        }
    }
    emit submitted();
}

void InputsDialog::refuse(const QString& reason)
{
    refusal_->setText(reason);
    refusal_->show();
}

} // namespace fuselens::ui
