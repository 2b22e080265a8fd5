#pragma once

#include "ui/document/passes.h"

#include <QAbstractItemModel>

namespace fuselens::ui {

/// The input, each stage, and a last row for adding a pass. Below a stage are its kinds of rewrite, and below each of
/// those its Steps; the quiet kinds share one row. A row's children are made when it is first opened.
class PipelineModel : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Role : std::uint16_t {
        StandingRole = Qt::UserRole, ///< A Standing as an int; invalid where there is no verdict to give.
        NoteRole,                    ///< "69 ops", "−22", "no change", "off"
        DimmedRole,
        SectionRole, ///< The compiler's own pipeline, or the function, that a stage belongs to.
    };

    explicit PipelineModel(Document& document, QObject* parent = nullptr);

    /// The index in the pipeline of a stage's row, or of the stage above a Step's row.
    std::optional<std::size_t> stageOf(const QModelIndex& index) const;
    /// The position that a row stands for: for a stage, that of its last Step, and for a kind, of its first.
    std::optional<std::size_t> positionOf(const QModelIndex& index) const;
    QModelIndex indexOfStage(std::size_t stage) const;
    /// Invalid if the position lies in a stage that is being run again.
    QModelIndex indexOfPosition(std::size_t position) const;
    bool isAddRow(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    bool hasChildren(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;

    Qt::DropActions supportedDropActions() const override { return Qt::MoveAction; }
    QStringList mimeTypes() const override;
    QMimeData* mimeData(const QModelIndexList& indexes) const override;
    bool dropMimeData(const QMimeData* data, Qt::DropAction action, int row, int column,
                      const QModelIndex& parent) override;

signals:
    /// A stage was dragged so that its index should become `to`.
    void moveRequested(std::size_t from, std::size_t to);

private:
    /// The model's own copy, so that its rows change only in a reset.
    struct StageRow {
        trace::Stage stage;
        bool hasRun = false;
        std::size_t begin = 0, end = 0;
        QString failure{};
        mutable std::optional<Standing> standing{};
    };

    /// A row below a stage's.
    struct Item {
        std::size_t stage = 0;
        Item* parent = nullptr; ///< Null right below the stage.
        int row = 0;
        std::string name{};
        std::vector<std::size_t> steps{};
        std::vector<std::size_t> kinds{}; ///< One for a kind's row, any for that of the quiet ones, none for a Step's.
        bool gathersQuiet = false, quiet = false;
        std::vector<Item> children{};
        std::optional<Standing> standing{};
    };

    std::vector<Item>& childrenOf(const QModelIndex& parent) const;
    void addKind(std::vector<Item>& items, std::size_t stage, Item* parent, std::size_t kind) const;
    void refreshItems(std::vector<Item>& items);
    void rebuild();
    void refreshVerdicts();
    bool isCurrent() const;
    bool opens(const StageRow& row) const;
    bool onlyRenames(const StageRow& row) const;
    Standing standingOf(const StageRow& row) const;
    QString noteOf(const StageRow& row) const;
    QString tooltipOf(const StageRow& row) const;
    QVariant inputData(int role) const;
    QVariant stageData(const StageRow& row, int role) const;
    QVariant itemData(Item& item, int role) const;

    Document& document_;
    std::shared_ptr<const trace::Trace> trace_;
    std::vector<StageRow> rows_;
    mutable std::vector<std::vector<Item>> items_; ///< For each stage. A list is filled once, so its Items never move.
};

} // namespace fuselens::ui
