#include "ui/canvas/view_bars.h"

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "ui/scene/captions.h"
#include "ui/theme/theme.h"

#include <QProgressBar>

namespace fuselens::ui {
namespace {

constexpr int patienceMilliseconds = 200, progressSteps = 100;

QString escaped(std::string_view name)
{
    constexpr qsizetype longest = 40;
    const QString text = displayed(name);
    return (text.size() > longest ? text.left(longest) + "…" : text).toHtmlEscaped();
}

QString linkTo(BlockId block, const QString& html)
{
    return QString("<a href='%1' style='text-decoration: none'>").arg(block.index) + html + "</a>";
}

/// The owner's name; and if it has several bodies, a way to each.
QString crumbOf(const Graph& graph, BlockId block, bool last)
{
    const auto crumb = [&](BlockId target, const QString& html) {
        return last && target == block ? "<b>" + html + "</b>" : linkTo(target, html);
    };
    if (block == Graph::root)
        return crumb(block, "Graph");
    const Node& caller = graph.node(graph.owner(block));
    const QString owner =
        escaped(caller.form == Form::Subroutine && traitsOf(graph).sharesBodies ? graph.block(block).name.view()
                                                                                : nameOf(graph, graph.owner(block)));
    const std::vector<BlockId>& bodies = graph.node(graph.owner(block)).bodies;
    if (bodies.size() == 1)
        return crumb(block, owner);
    QStringList choices;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        const Symbol name = graph.block(bodies[i]).name;
        if (last || bodies[i] == block)
            choices << crumb(bodies[i], name.empty() ? QString("block%1").arg(i) : escaped(name.view()));
    }
    return owner + ": " + choices.join(" &nbsp;|&nbsp; ");
}

} // namespace

Breadcrumb::Breadcrumb(QWidget* parent) : QFrame(parent), label_(new QLabel(this))
{
    label_->setObjectName("breadcrumb");
    label_->setTextFormat(Qt::RichText);
    label_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 5, 10, 5);
    row->addWidget(label_);
    connect(label_, &QLabel::linkActivated, this,
            [this](const QString& link) { emit blockChosen(BlockId(link.toUInt())); });
    hide();
}

void Breadcrumb::describe(const Scenes* scenes)
{
    const bool inside = scenes != nullptr && (scenes->options.block != Graph::root || scenes->options.focus);
    setVisible(inside);
    if (!inside)
        return;
    const Graph& graph = scenes->main()->graph;
    QStringList crumbs;
    if (scenes->options.focus)
        crumbs << "<b>Focus on " + displayed(counted(scenes->options.focus->size(), "node")) + "</b>";
    for (BlockId block = scenes->options.block; block; block = graph.blockOf(graph.owner(block)))
        crumbs.prepend(crumbOf(graph, block, crumbs.isEmpty()));
    label_->setText(crumbs.join(" &nbsp;›&nbsp; "));
}

StatusCard::StatusCard(QWidget* parent)
    : QFrame(parent), label_(new QLabel(this)), bar_(new QProgressBar(this)), button_(new QPushButton(this))
{
    setObjectName("layoutStatus");
    label_->setTextFormat(Qt::PlainText);
    bar_->setTextVisible(false);
    bar_->setFixedSize(120, 10);
    button_->setFocusPolicy(Qt::NoFocus);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 6, 6, 6);
    row->addWidget(label_, 1);
    row->addWidget(bar_);
    row->addWidget(button_);
    parent->installEventFilter(this);
    timer_.setInterval(patienceMilliseconds);
    connect(&timer_, &QTimer::timeout, this, &StatusCard::showProgress);
    connect(button_, &QPushButton::clicked, this, [this] {
        hide();
        if (timer_.isActive())
            emit cancelRequested();
        else if (canRetry_)
            emit retryRequested();
        else
            dismissed_ = label_->text();
    });
    hide();
}

void StatusCard::beginWork(std::function<double()> fraction)
{
    fraction_ = std::move(fraction);
    timer_.start();
}

void StatusCard::showProgress()
{
    const double fraction = fraction_();
    label_->setText("Laying out…");
    bar_->setRange(0, fraction < 0 ? 0 : progressSteps);
    bar_->setValue(static_cast<int>(fraction * progressSteps));
    bar_->show();
    button_->setText("Cancel");
    place();
    show();
}

void StatusCard::endWork(const QString& notice, bool canRetry)
{
    timer_.stop();
    canRetry_ = canRetry;
    setVisible(!notice.isEmpty() && notice != dismissed_);
    if (isHidden())
        return;
    label_->setText(notice);
    bar_->hide();
    button_->setText(canRetry ? "Try again" : "Close");
    place();
}

void StatusCard::place()
{
    const int room = parentWidget()->width() - 60;
    label_->setWordWrap(false);
    const int wide = std::min(room, layout()->sizeHint().width());
    label_->setWordWrap(wide == room);
    resize(wide, wide == room ? heightForWidth(wide) : sizeHint().height());
    move((parentWidget()->width() - width()) / 2, parentWidget()->height() - height() - 14);
    raise();
}

bool StatusCard::eventFilter(QObject*, QEvent* event)
{
    if (event->type() == QEvent::Resize && !isHidden())
        place();
    return false;
}

void StatusCard::paintEvent(QPaintEvent*)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme::colours().boxBorder);
    painter.setBrush(timer_.isActive() ? theme::colours().panel : theme::colours().warning.pale);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
}

} // namespace fuselens::ui
