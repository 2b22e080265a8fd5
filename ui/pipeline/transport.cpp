#include "ui/pipeline/transport.h"

#include "ui/document/passes.h"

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
      previousStep_(command(tr("&Previous Step"), tr("‹ Step"), Qt::Key_Left, [this] { step(false); })),
      play_(new QAction(tr("Play"), this)),
      nextStep_(command(tr("&Next Step"), tr("Step ›"), Qt::Key_Right, [this] { step(true); })),
      nextPass_(command(tr("Next pass"), tr("Pass »"), Qt::SHIFT | Qt::Key_Right, [this] { nextPass(); })),
      last_(command(tr("&Last Step"), {}, Qt::Key_End, [this] { document_.seek(document_.trace().stepCount()); }))
{
    byKind_ = {
        command(tr("Next &kind"), {}, Qt::CTRL | Qt::Key_Right, [this] { goToKind(true); }),
        command(tr("Previous kind"), {}, Qt::CTRL | Qt::Key_Left, [this] { goToKind(false); }),
        command(tr("Next Step of this kind"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_Right, [this] { goToLike(true); }),
        command(tr("Previous Step of this kind"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_Left,
                [this] { goToLike(false); })};
    connect(&Passes::of(document), &Passes::selectionChanged, this, &Transport::refresh);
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
    menu.addActions({nextStep_, previousStep_});
    menu.addActions(byKind_);
    menu.addActions({nextPass_, previousPass_, first_, last_, play_});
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
    Passes::of(document_).select(document_.trace().runOfStep(document_.position()));
}

void Transport::previousPass()
{
    const std::size_t begin = runOfStep(document_, document_.position() - 1).begin;
    if (begin == 0)
        document_.seek(0);
    else
        Passes::of(document_).select(document_.trace().runOfStep(begin - 1));
}

/// From a pass that is selected whole, into it or to what comes before it.
void Transport::step(bool forward)
{
    Passes& passes = Passes::of(document_);
    if (const std::optional<std::size_t> stage = passes.selected())
        passes.showStep(document_.trace().runs()[*stage].begin + (forward ? 1 : 0));
    else
        document_.seek(forward ? document_.position() + 1 : document_.position() - 1);
}

/// To the first Step of a kind, in the order of the Pipeline panel. Quiet kinds are passed over.
void Transport::goToKind(bool forward)
{
    Passes& passes = Passes::of(document_);
    const std::size_t position = document_.position(), stages = document_.trace().runs().size();
    const std::size_t here = passes.selected().value_or(position == 0 ? 0 : document_.trace().runOfStep(position - 1));
    // Going back from the first stage wraps round, which ends the loop too.
    for (std::size_t stage = here; stage < stages; forward ? ++stage : --stage) {
        const auto summary = passes.summary(stage);
        const auto loud = static_cast<std::ptrdiff_t>(summary->loudKinds);
        std::ptrdiff_t from = forward || stage == here ? -1 : loud;
        if (stage == here && position > 0 && !passes.selected())
            from = std::min(static_cast<std::ptrdiff_t>(summary->placeOf(position - 1).kind), loud);
        if (const std::ptrdiff_t kind = from + (forward ? 1 : -1); kind >= 0 && kind < loud) {
            passes.showStep(summary->kinds[static_cast<std::size_t>(kind)].steps.front() + 1);
            return;
        }
    }
}

void Transport::goToLike(bool forward)
{
    Passes& passes = Passes::of(document_);
    if (document_.position() == 0 || passes.selected()) {
        goToKind(forward);
        return;
    }
    const auto summary = passes.summary(document_.trace().runOfStep(document_.position() - 1));
    const auto [kind, instance] = summary->placeOf(document_.position() - 1);
    const std::vector<std::size_t>& steps = summary->kinds[kind].steps;
    document_.seek(steps[(instance + (forward ? 1 : steps.size() - 1)) % steps.size()] + 1);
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
    if (Passes::of(document_).selected())
        nextStep_->setEnabled(true);
    for (QAction* action : byKind_)
        action->setEnabled(count > 0);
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
