#pragma once

#include <QSet>
#include <QWidget>

#include <optional>

class QComboBox;
class QMenu;
class QTreeView;

namespace fuselens::trace {
struct Request;
}

namespace fuselens::ui {

class Document;
class PassageLabel;
class PipelineModel;

/// The pipeline as a tree of stages and Steps, with the commands that change it. Above it, for a file that holds
/// several graphs, is the choice among them.
class PipelinePanel : public QWidget {
    Q_OBJECT

public:
    explicit PipelinePanel(Document& document, QWidget* parent = nullptr);

    /// Add pass, and the commands on the current stage.
    void fillMenu(QMenu& menu) const;
    QSize sizeHint() const override { return {290, 400}; }

signals:
    void addMenuOpening(QMenu& menu);
    void openRequested(const fuselens::trace::Request& request);

private:
    void buildCommands();
    void fillAddMenu();
    void refreshChooser();
    void offerPipelines();
    void chooseGraph(int entry);
    void restoreRows();
    void hideIdleRows();
    void followCursor();
    void activate(const QModelIndex& index);
    void refreshCommands();

    std::optional<std::size_t> currentStage() const;
    QString idOf(const QModelIndex& row) const;
    void addPasses(const std::string& list);
    void moveStage(std::size_t from, std::size_t to);
    void removeStage(std::size_t stage);
    void toggleStage(std::size_t stage);

    Document& document_;
    PipelineModel* model_;
    QComboBox* chooser_;
    PassageLabel *pipelines_, *hiddenNote_;
    QTreeView* tree_;
    QMenu* addMenu_;
    QAction* hideIdle_;
    QAction *toggle_ = nullptr, *moveUp_ = nullptr, *moveDown_ = nullptr, *remove_ = nullptr;

    bool following_ = false;                 ///< The tree is being moved by the Document, and not by the user.
    QSet<QString> keptOpen_;                 ///< The stages that the user opened, by id.
    std::optional<std::size_t> chosenStage_; ///< Keeps the mark on a stage that the user is changing.
    int scrollBeforeReset_ = 0;
};

} // namespace fuselens::ui
