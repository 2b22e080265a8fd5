#pragma once

#include "ui/document/document.h"
#include "ui/widgets/note_list.h"

#include <QTimer>

namespace fuselens::ui {

/// A one-click remedy, shown beside its finding in the Problems panel.
struct Fix {
    QString label; ///< "Insert a cast"
    std::function<void()> apply;
};
/// Asked only for rows on screen. The finding is on Document::graph().
using FixFinder = std::function<std::optional<Fix>(const lint::Finding& finding)>;

/// What is wrong with the graph on screen, and then each other place in the Trace where something goes wrong. Steps
/// of one kind that go wrong in the same way share a row, which F8 goes through.
class ProblemsPanel : public NoteList {
    Q_OBJECT

public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

    void addFixFinder(FixFinder finder) { finders_.push_back(std::move(finder)); }
    /// Goes through the errors here, and on to the next Step that breaks something. With no error anywhere, goes
    /// through the warnings.
    void goToNext(bool forward);

signals:
    void titleChanged(const QString& title);

private:
    /// A Step that adds a lint error, changes the values or has a caveat, or a stage that failed.
    struct Fault {
        std::size_t position;
        QString text;
        QString kind;
        std::string node{}; ///< Where the values first differ.
        bool isLint = false;
        bool isCaveat = false;
        QString likeness{};    ///< Like faults have the same, and share a row. Empty for one that stands alone.
        std::size_t count = 1; ///< How many a row stands for.
    };

    void findFaults();
    void addValueFault(const trace::StageRun& run, std::size_t position);
    void listFaults();
    void schedule();
    void forget();
    void refresh();
    Note noteAt(std::size_t row) const;
    Note noteOf(const lint::Finding& finding) const;
    void choose(std::size_t row);
    void goTo(Fault fault);

    Document& document_;
    std::vector<FixFinder> finders_;
    QTimer delay_;
    std::vector<Fault> faults_;           ///< By position.
    std::vector<lint::Finding> findings_; ///< The first rows.
    std::vector<Fault> listed_;           ///< The rest.
};

} // namespace fuselens::ui
