#include "ui/pipeline/pipeline_model.h"

#include "core/base/wording.h"
#include "core/diff/difference.h"

#include <QMimeData>

namespace fuselens::ui {

namespace {

const QString stageMimeType = QStringLiteral("application/x-fuselens-stage");

QString verdictsOf(const Document& document, std::size_t step)
{
    return lintVerdictAt(document, judgedPosition(document, step)).text + '\n' + valueVerdictOf(document, step).text;
}

} // namespace

PipelineModel::PipelineModel(Document& document, QObject* parent) : QAbstractItemModel(parent), document_(document)
{
    connect(&document, &Document::pipelineChanged, this, &PipelineModel::rebuild);
    connect(&document, &Document::traceChanged, this, &PipelineModel::rebuild);
    connect(&document, &Document::valuesChanged, this, &PipelineModel::refreshVerdicts);
    connect(&document, &Document::settled, this, &PipelineModel::refreshVerdicts);
    rebuild();
}

void PipelineModel::rebuild()
{
    beginResetModel();
    rows_.clear();
    trace_ = document_.isOpen() ? document_.cursor().sharedTrace() : nullptr;
    for (const trace::Stage& stage : document_.pipeline().stages) {
        const trace::StageRun* run = document_.runOf(rows_.size());
        rows_.push_back(run == nullptr
                            ? StageRow{stage}
                            : StageRow{stage, true, run->begin, run->end, QString::fromStdString(run->failure)});
    }
    items_.assign(rows_.size(), {});
    endResetModel();
}

void PipelineModel::refreshVerdicts()
{
    for (const StageRow& row : rows_)
        row.standing.reset();
    if (!trace_)
        return;
    emit dataChanged(index(0, 0), index(rowCount() - 1, 0));
    for (std::vector<Item>& items : items_)
        refreshItems(items);
}

void PipelineModel::refreshItems(std::vector<Item>& items)
{
    for (Item& item : items) {
        item.standing.reset();
        refreshItems(item.children);
    }
    if (!items.empty())
        emit dataChanged(createIndex(0, 0, &items.front()), createIndex(items.back().row, 0, &items.back()));
}

/// False in the moment between a change of the Document and the reset that follows.
bool PipelineModel::isCurrent() const
{
    return document_.isOpen() && document_.cursor().sharedTrace() == trace_;
}

std::optional<std::size_t> PipelineModel::stageOf(const QModelIndex& index) const
{
    if (!index.isValid())
        return std::nullopt;
    if (const auto* item = static_cast<const Item*>(index.internalPointer()))
        return item->stage;
    const auto row = static_cast<std::size_t>(index.row());
    return row >= 1 && row <= rows_.size() ? std::optional(row - 1) : std::nullopt;
}

std::optional<std::size_t> PipelineModel::positionOf(const QModelIndex& index) const
{
    const std::optional<std::size_t> stage = stageOf(index);
    if (!stage)
        return index.isValid() && !isAddRow(index) ? std::optional<std::size_t>(0) : std::nullopt;
    const StageRow& row = rows_[*stage];
    if (!row.hasRun)
        return std::nullopt;
    const auto* item = static_cast<const Item*>(index.internalPointer());
    return item == nullptr ? row.end : item->steps.front() + 1;
}

QModelIndex PipelineModel::indexOfStage(std::size_t stage) const
{
    return index(static_cast<int>(stage) + 1, 0);
}

QModelIndex PipelineModel::indexOfPosition(std::size_t position) const
{
    if (!trace_ || position == 0)
        return index(0, 0);
    const std::size_t stage = trace_->runOfStep(position - 1);
    if (stage >= rows_.size() || !rows_[stage].hasRun)
        return {};
    QModelIndex at = indexOfStage(stage);
    while (rowCount(at) > 0) {
        const std::vector<Item>& items = childrenOf(at);
        const auto holder = std::ranges::find_if(
            items, [&](const Item& item) { return std::ranges::binary_search(item.steps, position - 1); });
        at = index(holder->row, 0, at);
    }
    return at;
}

bool PipelineModel::isAddRow(const QModelIndex& index) const
{
    return index.isValid() && index.internalPointer() == nullptr && index.row() == rowCount() - 1;
}

QModelIndex PipelineModel::index(int row, int column, const QModelIndex& parent) const
{
    if (!hasIndex(row, column, parent))
        return {};
    return createIndex(row, column, parent.isValid() ? &childrenOf(parent)[static_cast<std::size_t>(row)] : nullptr);
}

QModelIndex PipelineModel::parent(const QModelIndex& child) const
{
    const auto* item = static_cast<const Item*>(child.internalPointer());
    if (item == nullptr)
        return {};
    return item->parent != nullptr ? createIndex(item->parent->row, 0, item->parent)
                                   : createIndex(static_cast<int>(item->stage) + 1, 0, nullptr);
}

bool PipelineModel::opens(const StageRow& row) const
{
    return row.end - row.begin > (row.stage.traits().isUsersOwn ? 1 : 0);
}

void PipelineModel::addKind(std::vector<Item>& items, std::size_t stage, Item* parent, std::size_t kind) const
{
    const trace::PassSummary::Kind& rewrites = Passes::of(document_).summary(stage)->kinds[kind];
    items.push_back({.stage = stage,
                     .parent = parent,
                     .row = static_cast<int>(items.size()),
                     .name = rewrites.title,
                     .steps = rewrites.steps,
                     .kinds = rewrites.steps.size() > 1 ? std::vector{kind} : std::vector<std::size_t>(),
                     .quiet = rewrites.quiet});
}

std::vector<PipelineModel::Item>& PipelineModel::childrenOf(const QModelIndex& parent) const
{
    auto* item = static_cast<Item*>(parent.internalPointer());
    const std::size_t stage = item != nullptr ? item->stage : static_cast<std::size_t>(parent.row()) - 1;
    std::vector<Item>& items = item != nullptr ? item->children : items_[stage];
    if (!items.empty() || !isCurrent())
        return items;
    const std::shared_ptr<const trace::PassSummary> summary = Passes::of(document_).summary(stage);
    if (item == nullptr) {
        Item quiet{.stage = stage, .name = tr("Quiet changes").toStdString(), .gathersQuiet = true, .quiet = true};
        for (std::size_t kind = 0; kind < summary->kinds.size(); ++kind) {
            if (kind < summary->loudKinds) {
                addKind(items, stage, nullptr, kind);
                continue;
            }
            quiet.kinds.push_back(kind);
            std::ranges::copy(summary->kinds[kind].steps, std::back_inserter(quiet.steps));
        }
        std::ranges::sort(quiet.steps);
        quiet.row = static_cast<int>(items.size());
        if (!quiet.kinds.empty())
            items.push_back(std::move(quiet));
    } else if (item->gathersQuiet) {
        for (const std::size_t kind : item->kinds)
            addKind(items, stage, item, kind);
    } else {
        const std::vector<std::string>& names = summary->kinds[item->kinds.front()].names;
        for (std::size_t i = 0; i < names.size(); ++i)
            items.push_back({stage, item, static_cast<int>(i), names[i], {item->steps[i]}, {}, false, item->quiet});
    }
    return items;
}

bool PipelineModel::hasChildren(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return trace_ != nullptr;
    if (const auto* item = static_cast<const Item*>(parent.internalPointer()))
        return !item->kinds.empty();
    const std::optional<std::size_t> stage = stageOf(parent);
    return stage && opens(rows_[*stage]);
}

int PipelineModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return trace_ ? static_cast<int>(rows_.size()) + 2 : 0;
    return hasChildren(parent) ? static_cast<int>(childrenOf(parent).size()) : 0;
}

int PipelineModel::columnCount(const QModelIndex&) const
{
    return 1;
}

bool PipelineModel::onlyRenames(const StageRow& row) const
{
    return row.stage.judgedAsWhole() && row.end == row.begin + 1 && trace::onlyRenames(trace_->step(row.begin))
        && standingOf(row) != Standing::Broken;
}

Standing PipelineModel::standingOf(const StageRow& row) const
{
    if (!row.standing) {
        row.standing = row.failure.isEmpty() ? Standing::Sound : Standing::Broken;
        for (std::size_t step = row.begin; step < row.end; ++step)
            row.standing = std::max(*row.standing, standingOfStep(document_, step));
    }
    return *row.standing;
}

QString PipelineModel::noteOf(const StageRow& row) const
{
    if (!row.stage.enabled)
        return tr("off");
    if (!row.hasRun)
        return document_.isSettled() ? tr("not run") : tr("running…");
    if (!row.failure.isEmpty())
        return tr("failed");
    if (row.begin == row.end)
        return tr("no change");
    if (onlyRenames(row))
        return tr("renames");
    if (standingOf(row) == Standing::Broken) {
        std::size_t errors = 0;
        for (std::size_t position = row.begin + 1; position <= row.end; ++position)
            errors += trace_->verdict(position).introduced.size();
        return errors > 0 ? oneLine(counted(errors, "error")) : tr("values differ");
    }
    if (standingOf(row) == Standing::Caveat)
        return tr("caveat");
    if (standingOf(row) == Standing::Unchecked && document_.checksValues()) {
        std::size_t unchecked = 0;
        for (std::size_t step = row.begin; step < row.end; ++step)
            unchecked += standingOfStep(document_, step) == Standing::Unchecked ? 1 : 0;
        if (unchecked < row.end - row.begin)
            return tr("%1 of %2 unchecked").arg(unchecked).arg(row.end - row.begin);
    }
    const auto opsAt = [&](std::size_t position) { return static_cast<double>(trace_->verdict(position).ops); };
    const double change = opsAt(row.end) - opsAt(row.begin);
    return change == 0 && row.stage.traits().isUsersOwn ? QString() : signedCount(change);
}

QString PipelineModel::tooltipOf(const StageRow& row) const
{
    QStringList lines{oneLine(row.stage.name)};
    if (const std::string summary = row.stage.behaviour()->summary(); !summary.empty())
        lines << oneLine(summary);
    if (row.stage.stepLimit)
        lines << tr("Stops after %1, where an edit follows.").arg(oneLine(counted(*row.stage.stepLimit, "Step")));
    if (!row.failure.isEmpty())
        lines << tr("Failed: %1").arg(row.failure);
    else if (row.begin < row.end)
        lines << tr("%1; operators %2 → %3")
                     .arg(oneLine(counted(row.end - row.begin, "Step")))
                     .arg(trace_->verdict(row.begin).ops)
                     .arg(trace_->verdict(row.end).ops)
              << verdictOn(document_, stepsOf(trace_->runs()[trace_->runOfStep(row.begin)])).text;
    return plainTooltip(lines.join('\n'));
}

QVariant PipelineModel::inputData(int role) const
{
    const trace::Verdict& verdict = trace_->verdict(0);
    switch (role) {
    case Qt::DisplayRole:
        return oneLine(trace_->pipeline().inputName);
    case Qt::ToolTipRole:
        return plainTooltip(oneLine(trace_->pipeline().inputName) + '\n' + lintVerdictAt(document_, 0).text);
    case StandingRole:
        return static_cast<int>(verdict.errors > 0 ? Standing::Broken : Standing::Sound);
    case NoteRole:
        return oneLine(verdict.errors > 0 ? counted(verdict.errors, "error") : counted(verdict.ops, "op"));
    default:
        return {};
    }
}

QVariant PipelineModel::stageData(const StageRow& row, int role) const
{
    switch (role) {
    case Qt::DisplayRole:
        return (row.stage.behaviour()->commandLine() ? tr("exec: ") : QString()) + oneLine(row.stage.name);
    case Qt::ToolTipRole:
        return tooltipOf(row);
    case StandingRole:
        return row.hasRun && row.stage.enabled ? QVariant(static_cast<int>(standingOf(row))) : QVariant();
    case NoteRole:
        return noteOf(row);
    case SectionRole:
        return oneLine(row.stage.section);
    case DimmedRole:
        return (row.begin == row.end && row.failure.isEmpty()) || onlyRenames(row);
    default:
        return {};
    }
}

QVariant PipelineModel::itemData(Item& item, int role) const
{
    const Step& first = trace_->step(item.steps.front());
    const bool isStep = item.kinds.empty();
    switch (role) {
    case Qt::DisplayRole:
        return oneLine(item.name);
    case Qt::ToolTipRole:
        if (!isStep)
            return plainTooltip(oneLine(item.name) + '\n' + verdictOn(document_, item.steps).text);
        return plainTooltip(tr("Step %1. ").arg(item.steps.front() + 1) + oneLine(first.summary) + '\n'
                            + verdictsOf(document_, item.steps.front()));
    case StandingRole:
        if (!item.standing)
            item.standing = standingOfStep(document_, worstOf(document_, item.steps));
        return static_cast<int>(*item.standing);
    case NoteRole:
        if (isStep)
            return first.ignoredGuard.empty() ? QString() : tr("forced");
        return (item.gathersQuiet ? "" : "×") + grouped(static_cast<double>(item.steps.size()));
    case DimmedRole:
        return item.quiet && itemData(item, StandingRole).toInt() != static_cast<int>(Standing::Broken);
    default:
        return {};
    }
}

QVariant PipelineModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid() || !isCurrent())
        return {};
    if (isAddRow(index))
        return role == Qt::DisplayRole ? tr("+ Add pass") : QVariant();
    const std::optional<std::size_t> stage = stageOf(index);
    if (!stage)
        return inputData(role);
    auto* item = static_cast<Item*>(index.internalPointer());
    return item != nullptr ? itemData(*item, role) : stageData(rows_[*stage], role);
}

Qt::ItemFlags PipelineModel::flags(const QModelIndex& index) const
{
    if (!index.isValid())
        return Qt::ItemIsDropEnabled;
    const Qt::ItemFlags usual = Qt::ItemIsEnabled | Qt::ItemIsSelectable;
    if (index.internalPointer() != nullptr)
        return hasChildren(index) ? usual : usual | Qt::ItemNeverHasChildren;
    return stageOf(index) ? usual | Qt::ItemIsDragEnabled : usual;
}

QStringList PipelineModel::mimeTypes() const
{
    return {stageMimeType};
}

QMimeData* PipelineModel::mimeData(const QModelIndexList& indexes) const
{
    const std::optional<std::size_t> stage = stageOf(indexes.value(0));
    if (!stage)
        return nullptr;
    auto* data = new QMimeData;
    data->setData(stageMimeType, QByteArray::number(static_cast<qulonglong>(*stage)));
    return data;
}

bool PipelineModel::dropMimeData(const QMimeData* data, Qt::DropAction, int row, int, const QModelIndex& parent)
{
    const std::size_t from = data->data(stageMimeType).toULongLong();
    if (parent.isValid() || !data->hasFormat(stageMimeType) || from >= rows_.size())
        return false;
    const std::size_t gap = row < 0 ? rows_.size() : std::min<std::size_t>(std::max(row, 1) - 1, rows_.size());
    emit moveRequested(from, gap > from ? gap - 1 : gap);
    // The Document makes the move, so the view must not remove the row that was dragged.
    return false;
}

} // namespace fuselens::ui
