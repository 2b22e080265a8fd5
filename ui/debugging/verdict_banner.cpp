#include "ui/debugging/verdict_banner.h"

#include "core/base/wording.h"
#include "ui/theme/theme.h"

#include <QBoxLayout>
#include <QPainter>
#include <QToolButton>

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr int mostLines = 8;
constexpr std::size_t mostSuspects = 12;
constexpr std::size_t mostCaveats = 20;

using LinkMaker = std::function<Span(const trace::NodeAt&)>;

/// The headline ends with the node's name, which becomes a link.
Passage headlineOf(const trace::Bisection& bisection, Ink ink, const LinkMaker& linkTo)
{
    QString text = oneLine(headline(bisection));
    const QString name = bisection.firstBad ? oneLine(bisection.firstBad->node.name) : QString();
    if (name.isEmpty() || !text.endsWith(name + '.'))
        return {{text, ink, true}};
    Span link = linkTo(bisection.firstBad->node);
    link.bold = true;
    if (std::ranges::all_of(name, [](QChar each) { return each.isDigit(); }))
        link.text.prepend('%');
    const std::size_t others = bisection.firstBad->likePlaces;
    const QString rest =
        others == 0 ? "." : VerdictBanner::tr(" and %1 like it.").arg(oneLine(counted(others, "place")));
    return {{text.chopped(name.size() + 1), ink, true}, link, {rest, ink, true}};
}

void addFault(Passage& passage, const trace::BadStep& bad, const LinkMaker& linkTo)
{
    passage.push_back({'\n' + oneLine(bad.message)});
    if (!bad.rule.empty())
        passage.push_back({"  " + oneLine(bad.rule), Ink::Muted});
    if (bad.suspects.empty() || (bad.suspects.size() == 1 && bad.suspects.front().node == bad.node.node))
        return;
    passage.push_back({'\n' + VerdictBanner::tr("Suspects: "), Ink::Muted});
    for (std::size_t i = 0; i < std::min(bad.suspects.size(), mostSuspects); ++i) {
        if (i > 0)
            passage.push_back({", ", Ink::Muted});
        passage.push_back(linkTo(bad.suspects[i]));
    }
    if (bad.suspects.size() > mostSuspects)
        passage.push_back({VerdictBanner::tr(" and %1 more").arg(bad.suspects.size() - mostSuspects), Ink::Muted});
}

} // namespace

VerdictBanner::VerdictBanner(QWidget* parent) : QWidget(parent), label_(new PassageLabel(mostLines))
{
    auto* close = new QToolButton;
    close->setText(QStringLiteral("✕"));
    close->setToolTip(tr("Dismiss"));
    close->setAccessibleName(close->toolTip());
    close->setAutoRaise(true);
    connect(close, &QToolButton::clicked, this, &VerdictBanner::dismissed);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 6, 6);
    row->addWidget(label_, 1);
    row->addWidget(close, 0, Qt::AlignTop);
    hide();
}

void VerdictBanner::present(const trace::Bisection& bisection, const Passage& followUps)
{
    const LinkMaker linkTo = [this](const trace::NodeAt& place) {
        return Span::link(oneLine(place.name), [this, place] { emit placeChosen(place.position, place.node); });
    };
    tone_ = bisection.firstBad                                                                ? Tone::Bad
        : bisection.unchecked.empty() && bisection.caveats.empty() && bisection.accepted == 0 ? Tone::Good
                                                                                              : Tone::Open;
    Passage passage = headlineOf(bisection,
                                 tone_ == Tone::Bad        ? Ink::Error
                                     : tone_ == Tone::Good ? Ink::Good
                                                           : Ink::Warning,
                                 linkTo);
    if (bisection.firstBad)
        addFault(passage, *bisection.firstBad, linkTo);
    if (!followUps.empty()) {
        passage.push_back({"\n"});
        passage.insert(passage.end(), followUps.begin(), followUps.end());
    }
    const std::vector<trace::Caveat> caveats = caveatsOf(bisection);
    for (std::size_t i = 0; i < std::min(caveats.size(), mostCaveats); ++i) {
        passage.push_back({"\n○ " + oneLine(caveats[i].text) + ' ', Ink::Muted});
        passage.push_back(linkTo({caveats[i].position, {}, tr("Show").toStdString()}));
    }
    label_->setPassage(std::move(passage));
    show();
    update();
}

QString VerdictBanner::text() const
{
    return label_->text();
}

void VerdictBanner::paintEvent(QPaintEvent*)
{
    const theme::Colours& colours = theme::colours();
    const theme::Tone& tone = tone_ == Tone::Bad ? colours.error : tone_ == Tone::Good ? colours.good : colours.warning;
    QPainter painter(this);
    painter.fillRect(rect(), theme::mix(colours.panel, tone.pale, 0.6));
    painter.fillRect(0, 0, 4, height(), tone.strong);
    painter.fillRect(0, height() - 1, width(), 1, colours.border);
}

} // namespace fuselens::ui
