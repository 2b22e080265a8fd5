#include "ui/pipeline/pipeline_model.h"

#include "core/base/wording.h"
#include "core/diff/difference.h"

#include <QMimeData>

namespace fuselens::ui {

namespace {

/// The internal id of a top-level row. A Step's is the row of its stage, which is never 0.
constexpr quintptr topLevel = 0;
const QString stageMimeType = QStringLiteral("application/x-fuselens-stage");

QString verdictsOf(const Document& document, std::size_t step)
{
    return lintVerdictAt(document, judgedPosition(document, step)).text + '\n' + valueVerdictOf(document, step).text;
}

QString meaningOf(Standing standing)
{
    switch (standing) {
    case Standing::Sound:
        return PipelineModel::tr("✓ No Step adds a lint error, and each keeps the values.");
    case Standing::Unchecked:
        return PipelineModel::tr("○ No Step adds a lint error, but some values were not checked.");
    case Standing::Pending:
        return PipelineModel::tr("The values are being checked.");
    case Standing::Broken:
        return PipelineModel::tr("✕ A Step adds a lint error or changes the values.");
    case Standing::Edited:
        break;
    }
    return {};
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
    endResetModel();
}

void PipelineModel::refreshVerdicts()
{
    for (const StageRow& row : rows_)
        row.standing.reset();
    if (!trace_)
        return;
    emit dataChanged(index(0, 0), index(rowCount() - 1, 0));
    for (std::size_t stage = 0; stage < rows_.size(); ++stage) {
        const QModelIndex parent = indexOfStage(stage);
        if (const int steps = rowCount(parent); steps > 0)
            emit dataChanged(index(0, 0, parent), index(steps - 1, 0, parent));
    }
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
    const std::size_t row = index.internalId() == topLevel ? static_cast<std::size_t>(index.row()) : index.internalId();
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
    return index.internalId() == topLevel ? row.end : row.begin + static_cast<std::size_t>(index.row()) + 1;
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
    if (childCount(rows_[stage]) == 0)
        return indexOfStage(stage);
    return index(static_cast<int>(position - rows_[stage].begin) - 1, 0, indexOfStage(stage));
}

bool PipelineModel::isAddRow(const QModelIndex& index) const
{
    return index.isValid() && index.internalId() == topLevel && index.row() == rowCount() - 1;
}

QModelIndex PipelineModel::index(int row, int column, const QModelIndex& parent) const
{
    if (!hasIndex(row, column, parent))
        return {};
    return createIndex(row, column, parent.isValid() ? static_cast<quintptr>(parent.row()) : topLevel);
}

QModelIndex PipelineModel::parent(const QModelIndex& child) const
{
    if (!child.isValid() || child.internalId() == topLevel)
        return {};
    return createIndex(static_cast<int>(child.internalId()), 0, topLevel);
}

int PipelineModel::childCount(const StageRow& row) const
{
    const auto steps = static_cast<int>(row.end - row.begin);
    return row.stage.traits().isUsersOwn && steps == 1 ? 0 : steps;
}

int PipelineModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return trace_ ? static_cast<int>(rows_.size()) + 2 : 0;
    const std::optional<std::size_t> stage = stageOf(parent);
    return stage && parent.internalId() == topLevel ? childCount(rows_[*stage]) : 0;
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
              << (row.stage.traits().runsInProcess ? meaningOf(standingOf(row)) : verdictsOf(document_, row.end - 1));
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
    case DimmedRole:
        return (row.begin == row.end && row.failure.isEmpty()) || onlyRenames(row);
    default:
        return {};
    }
}

QVariant PipelineModel::stepData(const StageRow& row, std::size_t step, int role) const
{
    const Step& taken = trace_->step(step);
    switch (role) {
    case Qt::DisplayRole:
        return oneLine(taken.title.empty() ? taken.summary : taken.title);
    case Qt::ToolTipRole:
        return plainTooltip(oneLine(taken.summary) + '\n' + verdictsOf(document_, step));
    case StandingRole:
        return row.stage.judgedAsWhole() ? QVariant() : QVariant(static_cast<int>(standingOfStep(document_, step)));
    case NoteRole:
        return taken.ignoredGuard.empty() ? QString() : tr("forced");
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
    const StageRow& row = rows_[*stage];
    if (index.internalId() == topLevel)
        return stageData(row, role);
    return stepData(row, row.begin + static_cast<std::size_t>(index.row()), role);
}

Qt::ItemFlags PipelineModel::flags(const QModelIndex& index) const
{
    if (!index.isValid())
        return Qt::ItemIsDropEnabled;
    const Qt::ItemFlags usual = Qt::ItemIsEnabled | Qt::ItemIsSelectable;
    if (index.internalId() != topLevel)
        return usual | Qt::ItemNeverHasChildren;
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
