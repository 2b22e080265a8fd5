#include "ui/fusion/dtypes_panel.h"

#include "core/ir/names.h"
#include "core/lint/dtypes/dtype_compression.h"
#include "ui/document/document.h"
#include "ui/fusion/dtype_actions.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QComboBox>
#include <QDockWidget>
#include <QEvent>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QMainWindow>
#include <QPushButton>
#include <QSplitter>
#include <QTableWidget>

#include <set>

namespace fuselens::ui {

namespace {

/// As on the canvas, which is short enough for the whole grid to fit.
QString textOf(DType dtype)
{
    return QString::fromUtf8(infoOf(dtype).name);
}

template <typename Dtypes> QStringList textsOf(const Dtypes& dtypes)
{
    QStringList texts;
    for (const DType dtype : dtypes)
        texts << textOf(dtype);
    return texts;
}

/// Those that some row allows in the column, and the node's own.
std::vector<DType> dtypesOfColumn(const lint::DtypeCheck& check, std::size_t column)
{
    std::set<DType> dtypes{check.dtypes[column]};
    for (const lint::OperatorDtypes::Row& row : check.entry->rows)
        dtypes.insert(check.entry->aliases[row[column]].dtypes.begin(), check.entry->aliases[row[column]].dtypes.end());
    dtypes.erase(DType::Unknown);
    return {dtypes.begin(), dtypes.end()};
}

/// What the table says of a partial combination: nothing if it is refused, else the dtypes that `result` can have.
QString outcomeOf(const lint::DtypeCheck& check, lint::DtypeTuple tuple, std::optional<std::size_t> result)
{
    if (!result)
        return check.entry->allows(tuple) ? "✓" : "";
    std::vector<DType> possible = dtypesOfColumn(check, *result);
    std::erase_if(possible, [&](DType dtype) {
        tuple[*result] = dtype;
        return !check.entry->allows(tuple);
    });
    return possible.size() > 3 ? DtypesPanel::tr("%1 dtypes").arg(possible.size()) : textsOf(possible).join(", ");
}

QTableWidget* makePlainTable(const QString& name)
{
    auto* table = new QTableWidget;
    table->setObjectName(name);
    table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table->setSelectionMode(QAbstractItemView::NoSelection);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    table->setFrameShape(QFrame::NoFrame);
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table->horizontalHeader()->setMinimumSectionSize(1);
    table->setStyleSheet("QHeaderView::section { padding: 1px 4px; }");
    table->verticalHeader()->setMinimumSectionSize(1);
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 3);
    return table;
}

QTableWidgetItem* setCell(QTableWidget& table, int row, int column, const QString& text)
{
    auto* item = new QTableWidgetItem(text);
    item->setToolTip(text.isEmpty() ? text : plainTooltip(text));
    table.setItem(row, column, item);
    return item;
}

void highlight(QTableWidgetItem& item, const theme::Tone& tone)
{
    QFont font = item.font();
    font.setBold(true);
    item.setFont(font);
    item.setForeground(tone.strong);
    item.setBackground(tone.pale);
}

} // namespace

DtypesPanel::DtypesPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), compressing_(document.jobs(), Jobs::Kind::Background), verdict_(new QLabel),
      cast_(new QPushButton(tr("Insert cast"))), axes_(new QWidget), down_(new QComboBox), across_(new QComboBox),
      grid_(makePlainTable("dtypeGrid")), rows_(makePlainTable("dtypeRows"))
{
    verdict_->setObjectName("dtypeVerdict");
    verdict_->setTextFormat(Qt::PlainText);
    verdict_->setWordWrap(true);
    cast_->setObjectName("insertCast");
    cast_->setProperty("primary", true);
    auto* load = new QPushButton(tr("Load table…"));
    down_->setToolTip(tr("The argument down the side of the grid"));
    across_->setToolTip(tr("The argument across the top of the grid"));
    down_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    across_->setSizeAdjustPolicy(QComboBox::AdjustToContents);

    auto* axes = new QHBoxLayout(axes_);
    axes->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{new QLabel("↓"), down_, new QLabel("→"), across_})
        axes->addWidget(widget);
    auto* bar = new QHBoxLayout;
    bar->addWidget(axes_);
    bar->addWidget(verdict_, 1);
    bar->addWidget(cast_);
    bar->addWidget(load);
    rows_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    rows_->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    auto* splitter = new QSplitter;
    splitter->addWidget(grid_);
    splitter->addWidget(rows_);
    splitter->setSizes({1060, 940});
    tables_ = splitter;
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 4, 10, 0);
    layout->setSpacing(4);
    layout->addLayout(bar);
    layout->addWidget(splitter, 1);
    layout->addStretch();

    connect(load, &QPushButton::clicked, this, &DtypesPanel::tableWanted);
    connect(cast_, &QPushButton::clicked, this, [this] { insertCasts(document_, check_->node); });
    connect(down_, &QComboBox::activated, this, &DtypesPanel::fillGrid);
    connect(across_, &QComboBox::activated, this, &DtypesPanel::fillGrid);
    for (const auto signal : {&Document::opened, &Document::moved, &Document::selectionChanged})
        connect(&document, signal, this, &DtypesPanel::refresh);
}

/// The tabs are usually too low for a grid, so they grow when this one comes to the front.
void DtypesPanel::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    if (auto* main = qobject_cast<QMainWindow*>(window())) {
        const int missing = std::min(17 * fontMetrics().height(), main->height() / 3) - height();
        for (QDockWidget* dock : main->findChildren<QDockWidget*>()) {
            if (missing > 0 && dock->isAncestorOf(this))
                main->resizeDocks({dock}, {dock->height() + missing}, Qt::Vertical);
        }
    }
    refresh();
}

void DtypesPanel::changeEvent(QEvent* event)
{
    QWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

void DtypesPanel::refresh()
{
    if (!isVisible())
        return;
    check_.reset();
    cast_->hide();
    const NodeId node = document_.isOpen() ? document_.currentNode() : NodeId();
    const trace::State* state = node ? document_.stateWith(node) : nullptr;
    verdict_->setText(tr("Select an operator to see the dtypes that it allows."));
    if (state != nullptr && state->graph.node(node).kind == NodeKind::Call) {
        options_ = document_.trace().pipeline().lintOptions;
        const bool enforced = lint::checkDtypes({state->graph, state->types, options_}, node).has_value();
        if (!options_.dtypeTable && !enforced) // Lint leaves other dialects alone, but the table is still worth seeing.
            options_.dtypeTable = {std::shared_ptr<void>(), &lint::builtInDtypeTable()};
        check_ = lint::checkDtypes({state->graph, state->types, options_}, node);
        verdict_->setText(tr("The table has no entry for %1, so it takes any dtype.")
                              .arg(QString::fromStdString(nameOf(state->graph, node))));
        if (check_ && !check_->entry->rows.empty())
            showVerdict(state->graph, enforced);
    }
    const bool hasRows = check_ && !check_->entry->rows.empty();
    tables_->setVisible(hasRows);
    axes_->setVisible(hasRows);
    if (!hasRows)
        return;
    if (entry_ != *check_->entry) {
        entry_ = *check_->entry;
        compressed_.reset();
        chooseAxes();
        compressing_.onFailed = [](const QString&) {}; // Too large to expand: the table's own rows stay on show.
        compressing_.start(
            tr("Compressing dtypes"),
            [entry = *entry_](const Progress& progress) { return compress(entry, progress).entry; },
            [this](lint::OperatorDtypes entry) {
                compressed_ = std::move(entry);
                fillRows();
            });
    }
    fillGrid();
    fillRows();
}

void DtypesPanel::showVerdict(const Graph& graph, bool enforced)
{
    const std::string own = toString(*check_->entry, check_->dtypes);
    const QString call = QString::fromStdString(check_->entry->name + "(" + own + ")");
    if (own.empty()) {
        verdict_->setText(tr("%1: this node's dtypes are not known.").arg(QString::fromStdString(check_->entry->name)));
    } else if (check_->holds()) {
        verdict_->setText(tr("✓ %1 is allowed.").arg(call));
    } else if (!enforced) {
        verdict_->setText(tr("%1 is not in the built-in table, which binds only edge operators.").arg(call));
    } else {
        const std::string casts = describeCasts(graph, *check_, *nearestRow(*check_));
        verdict_->setText(tr("✕ %1 is not allowed: %2.").arg(call, QString::fromStdString(casts)));
        cast_->setVisible(document_.graph().contains(check_->node));
    }
}

/// At first, the two leading columns that the node fills.
void DtypesPanel::chooseAxes()
{
    QStringList names;
    std::vector<int> order;
    for (const std::string& argument : entry_->arguments) {
        order.push_back(static_cast<int>(names.size()));
        names << QString::fromStdString(argument);
    }
    std::ranges::stable_partition(order,
                                  [&](int i) { return !check_->columns[static_cast<std::size_t>(i)].values.empty(); });
    for (QComboBox* axis : {down_, across_}) {
        axis->clear();
        axis->addItems(names);
    }
    down_->setCurrentIndex(order.front());
    across_->setCurrentIndex(order[std::min<std::size_t>(1, order.size() - 1)]);
}

void DtypesPanel::fillGrid()
{
    const auto down = static_cast<std::size_t>(down_->currentIndex());
    const auto across = static_cast<std::size_t>(across_->currentIndex());
    std::optional<std::size_t> result;
    for (std::size_t i = check_->columns.size(); i-- > 0;)
        result = check_->columns[i].isResult && i != down && i != across ? i : result;
    const std::vector<DType> rows = dtypesOfColumn(*check_, down);
    const std::vector<DType> columns = dtypesOfColumn(*check_, across);
    grid_->clear();
    grid_->setRowCount(static_cast<int>(rows.size()));
    grid_->setColumnCount(static_cast<int>(columns.size()));
    grid_->setVerticalHeaderLabels(textsOf(rows));
    grid_->setHorizontalHeaderLabels(textsOf(columns));

    QTableWidgetItem* own = nullptr;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        for (std::size_t column = 0; column < columns.size(); ++column) {
            lint::DtypeTuple tuple(check_->dtypes.size(), DType::Unknown);
            tuple[down] = rows[row];
            tuple[across] = columns[column];
            const QString outcome = tuple[down] == rows[row] ? outcomeOf(*check_, tuple, result) : "";
            QTableWidgetItem* item = setCell(*grid_, static_cast<int>(row), static_cast<int>(column), outcome);
            item->setTextAlignment(Qt::AlignCenter);
            if (rows[row] == check_->dtypes[down] && columns[column] == check_->dtypes[across])
                own = item;
        }
    }
    if (own == nullptr)
        return;
    own->setText("● " + (own->text().isEmpty() ? "✕" : own->text()));
    own->setToolTip(tr("This node's combination"));
    highlight(*own, check_->holds() ? theme::colours().good : theme::colours().error);
    grid_->resizeColumnsToContents();
    QMetaObject::invokeMethod( // Once the layout has given the grid its size.
        grid_,
        [grid = grid_, index = QPersistentModelIndex(grid_->indexFromItem(own))] {
            grid->scrollTo(index, QAbstractItemView::PositionAtCenter);
        },
        Qt::QueuedConnection);
}

void DtypesPanel::fillRows()
{
    if (!check_ || entry_ != *check_->entry)
        return;
    lint::DtypeCheck check = *check_;
    const lint::OperatorDtypes& entry = *(check.entry = compressed_ ? &*compressed_ : &*entry_);
    const std::optional<lint::NearestRow> nearest = nearestRow(check);
    const bool isTyped = !toString(entry, check.dtypes).empty();
    rows_->clear();
    rows_->setRowCount(static_cast<int>(entry.rows.size()));
    rows_->setColumnCount(static_cast<int>(entry.arguments.size()));
    for (std::size_t column = 0; column < entry.arguments.size(); ++column)
        rows_->setHorizontalHeaderItem(static_cast<int>(column),
                                       new QTableWidgetItem(QString::fromStdString(entry.arguments[column])));

    for (std::size_t index = 0; index < entry.rows.size(); ++index) {
        const lint::OperatorDtypes::Row& row = entry.rows[index];
        const bool isOwn = isTyped && nearest->row == index;
        const QString label = !isOwn ? QString::number(index + 1) : check.holds() ? tr("● this node") : tr("● nearest");
        rows_->setVerticalHeaderItem(static_cast<int>(index), new QTableWidgetItem(label));
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::vector<DType>& dtypes = entry.aliases[row[column]].dtypes;
            const auto first = static_cast<std::size_t>(std::ranges::find(row, row[column]) - row.begin());
            const QString text = first < column && dtypes.size() > 1
                ? "= " + QString::fromStdString(entry.arguments[first])
                : textsOf(dtypes).join(" ");
            QTableWidgetItem* item = setCell(*rows_, static_cast<int>(index), static_cast<int>(column), text);
            if (isOwn)
                highlight(*item, check.holds() ? theme::colours().good : theme::colours().warning);
        }
    }
    if (isTyped)
        rows_->scrollToItem(rows_->item(static_cast<int>(nearest->row), 0));
}

} // namespace fuselens::ui
