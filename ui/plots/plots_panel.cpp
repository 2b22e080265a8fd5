#include "ui/plots/plots_panel.h"

#include "ui/theme/theme.h"
#include "ui/widgets/plot_view.h"

#include <QBoxLayout>
#include <QEvent>
#include <QMenu>
#include <QScopedValueRollback>
#include <QToolButton>

namespace fuselens::ui {

namespace {

/// A chart of a whole graph waits until stepping or editing pauses.
constexpr int pauseMilliseconds = 120;

} // namespace

PlotsPanel::PlotsPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), heading_(new QToolButton), menu_(new QMenu(tr("C&hart"), this)),
      view_(new PlotView), job_(document.jobs(), Jobs::Kind::Background)
{
    heading_->setMenu(menu_);
    heading_->setPopupMode(QToolButton::InstantPopup);
    heading_->setFocusPolicy(Qt::TabFocus);
    heading_->setToolTip(tr("Choose another chart"));
    styleHeading();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(heading_, 0, Qt::AlignLeft);
    layout->addWidget(view_, 1);
    setMinimumHeight(15 * fontMetrics().height());
    menu_->addSeparator();
    menu_->addAction(tr("Save as image or CSV…"), view_, &PlotView::saveAs);

    pause_.setSingleShot(true);
    pause_.setInterval(pauseMilliseconds);
    job_.onFailed = [this](const QString& message) { view_->setPlot({.note = message}); };
    connect(&pause_, &QTimer::timeout, this, &PlotsPanel::remake);
    connect(view_, &PlotView::pointChosen, this, &PlotsPanel::goTo);
    connect(&document, &Document::opened, this, [this] { view_->setPlot({}); });
    connect(&document, &Document::traceChanged, this, [this] { outdate(PlotKind::Scope::Trace); });
    connect(&document, &Document::selectionChanged, this, [this] { outdate(PlotKind::Scope::Selection); });
    connect(&document, &Document::moved, this, [this] {
        outdate(PlotKind::Scope::Step);
        placeMarker();
    });
}

void PlotsPanel::addKind(PlotKind kind)
{
    auto* action = new QAction(kind.title, menu_);
    action->setCheckable(true);
    connect(action, &QAction::triggered, this, [this, title = kind.title] { showKind(title); });
    menu_->insertAction(menu_->actions().at(std::ssize(kinds_)), action);
    kinds_.push_back(std::move(kind));
    if (kinds_.size() == 1)
        showKind(kinds_.front().title);
}

void PlotsPanel::showKind(const QString& title)
{
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
        if (kinds_[index].title == title)
            shown_ = index;
    }
    for (std::size_t index = 0; index < kinds_.size(); ++index)
        menu_->actions().at(static_cast<qsizetype>(index))->setChecked(index == shown_);
    heading_->setText(kinds_[shown_].title.toUpper() + " ▾");
    outdated_ = true;
    remake();
}

void PlotsPanel::styleHeading()
{
    heading_->setStyleSheet(
        QStringLiteral("QToolButton { border: none; padding: 2px 6px; color: %1; font-weight: bold; font-size: %2pt; }"
                       "QToolButton::menu-indicator { image: none; }")
            .arg(theme::colours().mutedText.name())
            .arg(qRound(font().pointSizeF() * 0.85)));
}

void PlotsPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        styleHeading();
}

void PlotsPanel::showEvent(QShowEvent*)
{
    remake();
}

void PlotsPanel::outdate(PlotKind::Scope scope)
{
    if (kinds_.empty() || seeking_ || kinds_[shown_].scope < scope)
        return;
    outdated_ = true;
    if (scope == PlotKind::Scope::Trace && view_->plot().series.empty())
        remake();
    else
        pause_.start();
}

void PlotsPanel::remake()
{
    if (!outdated_ || kinds_.empty() || !isVisible() || !document_.isOpen())
        return;
    outdated_ = false;
    job_.start(
        {},
        [make = kinds_[shown_].make, cursor = document_.cursor(),
         node = document_.currentNode()](const Progress& progress) { return make(cursor, node, progress); },
        [this](Plot plot) {
            view_->setPlot(std::move(plot));
            placeMarker();
        });
}

void PlotsPanel::placeMarker()
{
    const bool marked = document_.isOpen() && !kinds_.empty() && kinds_[shown_].scope == PlotKind::Scope::Trace;
    view_->setMarker(marked ? std::optional(static_cast<double>(document_.position())) : std::nullopt);
}

void PlotsPanel::goTo(const PlotPoint& point)
{
    if (outdated_ || job_.isRunning())
        return;
    const QScopedValueRollback guard(seeking_, true);
    if (point.position)
        document_.seek(*point.position);
    if (point.node)
        document_.reveal({point.node});
}

} // namespace fuselens::ui
