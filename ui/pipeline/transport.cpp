#include "ui/pipeline/transport.h"

#include "ui/document/standing.h"

#include <QLabel>
#include <QMenu>
#include <QSlider>
#include <QToolBar>

namespace fuselens::ui {

namespace {

constexpr int playMilliseconds = 900;

} // namespace

Transport::Transport(Document& document, std::function<bool()> isReady, QObject* parent)
    : QObject(parent), document_(document), isReady_(std::move(isReady)),
      first_(command(tr("&Input"), {}, Qt::Key_Home, [this] { document_.seek(0); })),
      previousPass_(command(tr("Previous pass"), tr("« Pass"), Qt::SHIFT | Qt::Key_Left, [this] { previousPass(); })),
      previousStep_(command(tr("&Previous Step"), tr("‹ Step"), Qt::Key_Left,
                            [this] { document_.seek(document_.position() - 1); })),
      play_(new QAction(tr("Play"), this)), nextStep_(command(tr("&Next Step"), tr("Step ›"), Qt::Key_Right,
                                                              [this] { document_.seek(document_.position() + 1); })),
      nextPass_(command(tr("Next pass"), tr("Pass »"), Qt::SHIFT | Qt::Key_Right, [this] { nextPass(); })),
      last_(command(tr("&Last Step"), {}, Qt::Key_End, [this] { document_.seek(document_.trace().stepCount()); }))
{
    play_->setShortcut(Qt::Key_Space);
    play_->setAutoRepeat(false);
    play_->setToolTip(tr("Play or pause (Space)"));
    player_.setInterval(playMilliseconds);
    connect(play_, &QAction::triggered, this, [this] { setPlaying(!player_.isActive()); });
    connect(&player_, &QTimer::timeout, this, &Transport::advance);
    connect(&document, &Document::pipelineChanged, this, [this] { setPlaying(false); });
    connect(&document, &Document::moved, this, &Transport::refresh);
}

QAction* Transport::command(const QString& text, const QString& button, const QKeySequence& key,
                            std::function<void()> move)
{
    auto* action = new QAction(text, this);
    action->setShortcut(key);
    action->setToolTip(QStringLiteral("%1 (%2)").arg(action->iconText(), key.toString(QKeySequence::NativeText)));
    action->setIconText(button);
    connect(action, &QAction::triggered, this, [this, move = std::move(move)] {
        setPlaying(false);
        move();
    });
    return action;
}

void Transport::fillMenu(QMenu& menu) const
{
    menu.addActions({nextStep_, previousStep_, nextPass_, previousPass_, first_, last_, play_});
}

void Transport::fillToolbar(QToolBar& toolbar)
{
    toolbar.addActions({previousPass_, previousStep_, play_, nextStep_, nextPass_});
    toolbar.widgetForAction(play_)->setMinimumWidth(toolbar.fontMetrics().horizontalAdvance(tr("Pause")) + 32);
    toolbar.addSeparator();
    slider_ = new QSlider(Qt::Horizontal);
    slider_->setObjectName("step-slider");
    slider_->setAccessibleName(tr("Step"));
    slider_->setFocusPolicy(Qt::NoFocus);
    slider_->setMinimumWidth(60);
    slider_->setMaximumWidth(320);
    QSizePolicy greedy = slider_->sizePolicy();
    greedy.setHorizontalStretch(8);
    slider_->setSizePolicy(greedy);
    toolbar.addWidget(slider_);
    counter_ = new QLabel;
    counter_->setContentsMargins(6, 0, 0, 0);
    counter_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    toolbar.addWidget(counter_);
    connect(slider_, &QSlider::valueChanged, this, [this](int value) {
        setPlaying(false);
        document_.seek(static_cast<std::size_t>(value));
    });
    refresh();
}

/// To the end of this pass, and from there to the end of the next that changed anything.
void Transport::nextPass()
{
    document_.seek(runOfStep(document_, document_.position()).end);
}

void Transport::previousPass()
{
    document_.seek(runOfStep(document_, document_.position() - 1).begin);
}

void Transport::setPlaying(bool playing)
{
    play_->setText(playing ? tr("Pause") : tr("Play"));
    if (!playing) {
        player_.stop();
        return;
    }
    player_.start();
    document_.seek(document_.position() == document_.trace().stepCount() ? 0 : document_.position() + 1);
}

void Transport::advance()
{
    if (isReady_())
        document_.seek(document_.position() + 1);
    if (document_.position() == document_.trace().stepCount())
        setPlaying(false);
}

void Transport::refresh()
{
    const std::size_t position = document_.isOpen() ? document_.position() : 0;
    const std::size_t count = document_.isOpen() ? document_.trace().stepCount() : 0;
    for (QAction* back : {first_, previousPass_, previousStep_})
        back->setEnabled(position > 0);
    for (QAction* forward : {nextStep_, nextPass_, last_})
        forward->setEnabled(position < count);
    play_->setEnabled(count > 0);
    if (slider_ == nullptr)
        return;

    const QSignalBlocker quiet(slider_);
    slider_->setEnabled(count > 0);
    slider_->setRange(0, static_cast<int>(count));
    slider_->setPageStep(std::max(1, static_cast<int>(count / 10)));
    slider_->setValue(static_cast<int>(position));
    const auto caption = [&](std::size_t at) {
        return tr("Step <b>%1</b> of %2").arg(grouped(static_cast<double>(at)), grouped(static_cast<double>(count)));
    };
    // As wide as it will ever be, so that the slider keeps its length under the pointer.
    counter_->setText(caption(count));
    counter_->setMinimumWidth(0);
    counter_->setMinimumWidth(counter_->sizeHint().width());
    counter_->setText(caption(position));
}

} // namespace fuselens::ui
