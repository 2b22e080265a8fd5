#pragma once

#include "core/diagnosis/bisect.h"
#include "ui/document/jobs.h"
#include "ui/widgets/passage.h"

#include <QObject>

class QAction;

namespace fuselens::ui {

class Document;
class Findings;
class MainWindow;
class VerdictBanner;

/// "Find first bad step", and what follows from its verdict. While the verdict is shown, it is kept up to date with the
/// pipeline.
class Debugger : public QObject {
    Q_OBJECT

public:
    explicit Debugger(MainWindow& window);

    /// Each of these waits for the passes to finish.
    void findFirstBadStep();
    void reduceInto(const QString& folder);
    void writeReport(const QString& path);
    /// Puts a script on the clipboard that shows the first bad step without Fuselens.
    void copyScript();
    /// Accepts the finding on screen, and finds the next bad step.
    void acceptAndGoOn();

    /// Colours each node by how far its value is from the one before the current pass or Step.
    void colourByError();

    /// Whether a verdict is shown or on its way.
    bool isActive() const { return isActive_; }
    /// Finds the verdict again without moving the view.
    void refresh();

private:
    using SharedTrace = std::shared_ptr<const trace::Trace>;
    using Sequel = std::function<void(const SharedTrace&, const trace::Bisection&)>;

    void addCommands();
    void plotErrors();
    void withVerdict(Sequel sequel);
    void proceed();
    void present();
    Passage followUps();
    void forget();
    void dismiss();
    void goTo(std::size_t position, NodeId node);
    bool showsErrors() const;
    void followErrors();
    void showErrors(const Graph& graph, const trace::Divergence& divergence);

    MainWindow& window_;
    Document& document_;
    VerdictBanner* banner_ = nullptr;
    Findings* findings_ = nullptr;
    QAction *colour_ = nullptr, *reduce_ = nullptr, *report_ = nullptr;
    Job bisecting_, reducing_, reporting_, colouring_;

    SharedTrace judged_; ///< What bisection_ is about; null if there is none.
    trace::Bisection bisection_;
    std::vector<Sequel> waiting_;
    bool isActive_ = false;
    std::size_t measuredEnd_ = 0; ///< The position at which the errors on the canvas were judged; 0 for none.
};

} // namespace fuselens::ui
