#include "ui/lessons/lesson_panel.h"

#include "ui/lessons/prose.h"
#include "ui/lessons/shelf.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QButtonGroup>
#include <QGridLayout>
#include <QLineEdit>
#include <QRadioButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QStackedLayout>
#include <QStyle>

namespace fuselens::ui::lessons {

namespace {

constexpr int margin = 10;
constexpr int mostOutcomeLines = 24;

class Card : public QWidget {
protected:
    void paintEvent(QPaintEvent*) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(theme::colours().border);
        painter.setBrush(theme::colours().canvas);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
    }
};

QScrollArea* makeScrollArea()
{
    auto* area = new QScrollArea;
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setBackgroundRole(QPalette::Base);
    area->setFocusPolicy(Qt::NoFocus);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    return area;
}

/// A click leaves the keys with the canvas.
QPushButton* makeButton(const QString& name, const QString& text)
{
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QLabel* makeHeading(const QString& text = {})
{
    auto* label = new QLabel(text);
    label->setProperty("role", "heading");
    return label;
}

void setPrimary(QPushButton& button, bool primary)
{
    button.setProperty("primary", primary);
    button.style()->polish(&button);
    button.update();
}

} // namespace

LessonPanel::LessonPanel(Tutor& tutor, Document& document, QWidget* parent)
    : QWidget(parent), tutor_(tutor), document_(document), stack_(new QStackedLayout(this)),
      contents_(makeScrollArea()), scroll_(makeScrollArea())
{
    stack_->addWidget(contents_);
    stack_->addWidget(makePage());
    connect(&tutor, &Tutor::pageChanged, this, &LessonPanel::showPage);
    connect(&tutor, &Tutor::stateChanged, this, &LessonPanel::showState);
    connect(&document, &Document::selectionChanged, this, &LessonPanel::showSelection);
    for (const ProseView* view : {text_, ask_, hint_, explanation_})
        connect(view, &ProseView::anchorClicked, &tutor, &Tutor::follow);
}

void LessonPanel::showEvent(QShowEvent*)
{
    if (tutor_.lesson() == nullptr)
        listLessons();
}

QWidget* LessonPanel::makePage()
{
    place_ = new PassageLabel(2);
    title_ = new QLabel;
    title_->setTextFormat(Qt::PlainText);
    title_->setWordWrap(true);
    title_->setStyleSheet("font-weight: bold");
    text_ = new ProseView;
    explanation_ = new ProseView;
    explanation_->setObjectName("lesson-explanation");
    card_ = makeCard();

    auto* sheet = new QWidget;
    auto* column = new QVBoxLayout(sheet);
    column->setContentsMargins(margin, 0, margin, margin);
    column->setSpacing(8);
    for (QWidget* part : std::initializer_list<QWidget*>{place_, title_, text_, card_, explanation_})
        column->addWidget(part);
    column->addStretch(1);
    scroll_->setWidget(sheet);

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(scroll_, 1);
    layout->addLayout(makeFooter());
    return page;
}

QWidget* LessonPanel::makeCard()
{
    kind_ = makeHeading();
    ask_ = new ProseView;
    hint_ = new ProseView;
    hint_->setObjectName("lesson-hint-text");
    selected_ = new PassageLabel(3);
    outcomes_ = new PassageLabel(mostOutcomeLines);
    outcomes_->setObjectName("lesson-outcomes");
    choices_ = new QButtonGroup(this);
    choiceGrid_ = new QGridLayout;
    choiceGrid_->setVerticalSpacing(2);
    number_ = new QLineEdit;
    number_->setObjectName("lesson-number");
    number_->setPlaceholderText(tr("A number"));
    number_->setAccessibleName(tr("Your answer"));
    check_ = makeButton("lesson-check", tr("Check"));
    check_->setProperty("primary", true);
    showHint_ = makeButton("lesson-hint", tr("Hint"));
    showAnswer_ = makeButton("lesson-answer", tr("Show me"));
    connect(check_, &QPushButton::clicked, this, &LessonPanel::check);
    connect(number_, &QLineEdit::returnPressed, this, &LessonPanel::check);
    connect(showAnswer_, &QPushButton::clicked, &tutor_, &Tutor::showAnswer);
    connect(showHint_, &QPushButton::clicked, this, [this] {
        hint_->setProse(tutor_.page().challenge->hint, tutor_.lesson()->images);
        showHint_->hide();
        showOutcomes();
    });

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(check_);
    buttons->addStretch();
    buttons->addWidget(showHint_);
    buttons->addWidget(showAnswer_);
    form_ = new QWidget;
    auto* form = new QVBoxLayout(form_);
    form->setContentsMargins({});
    form->addWidget(selected_);
    form->addLayout(choiceGrid_);
    form->addWidget(number_);
    form->addLayout(buttons);
    form->addWidget(hint_);

    auto* card = new Card;
    auto* column = new QVBoxLayout(card);
    column->setContentsMargins(margin, 8, margin, 8);
    for (QWidget* part : std::initializer_list<QWidget*>{kind_, ask_, form_, outcomes_})
        column->addWidget(part);
    return card;
}

QLayout* LessonPanel::makeFooter()
{
    back_ = makeButton("lesson-back", tr("‹ Back"));
    restart_ = makeButton("lesson-restart", tr("Start over"));
    restart_->setToolTip(tr("Open this page's graph afresh"));
    next_ = makeButton("lesson-next", {});
    connect(back_, &QPushButton::clicked, &tutor_, &Tutor::back);
    connect(restart_, &QPushButton::clicked, this, [this] { tutor_.goTo(tutor_.pageIndex()); });
    connect(next_, &QPushButton::clicked, &tutor_, &Tutor::next);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(margin, 6, margin, 6);
    row->setSpacing(6);
    row->addWidget(back_);
    row->addWidget(restart_);
    row->addStretch();
    row->addWidget(next_);
    return row;
}

void LessonPanel::listLessons()
{
    auto* list = new QWidget;
    auto* column = new QVBoxLayout(list);
    column->setContentsMargins(margin, 0, margin, margin);
    column->setSpacing(3);
    for (const Shelf shelf : shelves) {
        const std::vector<Cover> covers = coversOn(shelf);
        if (!covers.empty() && shelf != Shelf::Course) {
            column->addSpacing(margin);
            column->addWidget(makeHeading(titleOf(shelf).toUpper()));
        }
        for (const Cover& cover : covers) {
            auto* row = new PassageLabel(2);
            row->setPassage({Span::link(labelOf(cover), [this, folder = cover.folder] { tutor_.open(folder); })});
            column->addWidget(row);
        }
    }
    column->addStretch();
    contents_->setWidget(list);
}

void LessonPanel::showPage()
{
    const Lesson* lesson = tutor_.lesson();
    stack_->setCurrentIndex(lesson != nullptr ? 1 : 0);
    if (lesson == nullptr) {
        listLessons();
        return;
    }
    const Page& page = tutor_.page();
    title_->setText(page.title);
    text_->setProse(page.text, lesson->images);
    hint_->setProse({});
    card_->setVisible(page.challenge.has_value());
    if (page.challenge) {
        const Topic* topic = page.challenge->topic.get();
        kind_->setText(topic != nullptr ? tr("PREDICT") : tr("TASK"));
        ask_->setProse(page.challenge->ask, lesson->images);
        showHint_->setVisible(!page.challenge->hint.isEmpty());
        selected_->setVisible(topic != nullptr && topic->form == Topic::Form::Nodes);
        number_->setVisible(topic != nullptr && topic->form == Topic::Form::Number);
        number_->clear();
        offerChoices();
    }
    const bool isLast = tutor_.pageIndex() + 1 == lesson->pages.size();
    back_->setEnabled(tutor_.pageIndex() > 0);
    next_->setText(!isLast ? tr("Next ›") : coverAfter(lesson->cover.folder) ? tr("Next lesson ›") : tr("Finish"));
    showState();
    scroll_->verticalScrollBar()->setValue(0);
}

void LessonPanel::offerChoices()
{
    qDeleteAll(choices_->buttons());
    const Topic* topic = tutor_.page().challenge->topic.get();
    if (topic == nullptr || topic->form != Topic::Form::Choice)
        return;
    const QStringList options = topic->options(tutor_.page().setup.pipeline);
    for (int index = 0; index < options.size(); ++index) {
        // A radio button cannot wrap its own text.
        auto* button = new QRadioButton;
        auto* label = new QLabel(options[index]);
        button->setAccessibleName(options[index]);
        button->setFocusPolicy(Qt::TabFocus);
        label->setTextFormat(Qt::PlainText);
        label->setWordWrap(true);
        label->setBuddy(button);
        label->installEventFilter(this);
        connect(button, &QObject::destroyed, label, [label] { delete label; });
        choices_->addButton(button, index);
        choiceGrid_->addWidget(button, index, 0, Qt::AlignTop);
        choiceGrid_->addWidget(label, index, 1);
    }
    choiceGrid_->setColumnStretch(1, 1);
}

bool LessonPanel::eventFilter(QObject* watched, QEvent* event)
{
    if (event->type() == QEvent::MouseButtonPress)
        static_cast<QRadioButton*>(static_cast<QLabel*>(watched)->buddy())->click();
    return false;
}

void LessonPanel::showState()
{
    const Lesson* lesson = tutor_.lesson();
    if (lesson == nullptr)
        return;
    const Page& page = tutor_.page();
    Passage place{
        Span::link(tr("All lessons"), [this] { tutor_.close(); }),
        {"  ›  " + lesson->cover.title + tr(", %1 of %2").arg(tutor_.pageIndex() + 1).arg(lesson->pages.size()),
         Ink::Muted}};
    if (isSolved(*lesson, page))
        place.push_back({"  ✓", Ink::Good});
    place_->setPassage(std::move(place));

    const bool away = !tutor_.isOnPage() && document_.isSettled();
    form_->setVisible(!tutor_.isOver());
    form_->setEnabled(!away);
    restart_->setText(away ? tr("Open its graph") : tr("Start over"));
    setPrimary(*next_, !page.challenge || tutor_.isOver());
    explanation_->setProse(tutor_.isOver() ? page.explanation : QString(), lesson->images);
    showSelection();
    showOutcomes();
}

void LessonPanel::showSelection()
{
    if (!tutor_.isOnPage() || selected_->isHidden())
        return;
    const std::vector<NodeId>& nodes = document_.selection();
    selected_->setPassage({{nodes.empty() ? tr("Nothing is selected. Shift-click to select several.")
                                          : tr("Selected: %1").arg(wordsFor(nodes, document_.graph())),
                            Ink::Muted}});
}

void LessonPanel::showOutcomes()
{
    Passage passage;
    for (const Outcome& outcome : tutor_.outcomes()) {
        append(passage, QChar(QChar::LineSeparator),
               outcome.met ? Span{"✓ ", Ink::Good, true} : Span{"✕ ", Ink::Error, true});
        passage.push_back({oneLine(outcome.text.toStdString()), outcome.met ? Ink::Good : Ink::Text});
    }
    if (!tutor_.answer().isEmpty())
        passage.push_back({tutor_.answer(), Ink::Text, true});
    outcomes_->setVisible(!passage.empty());
    const bool isNews = !passage.empty() || !hint_->isHidden();
    outcomes_->setPassage(std::move(passage));
    if (!isNews)
        return;
    // Once the layout has made room. The end of the page comes into view, as far as the card stays in it.
    QTimer::singleShot(50, this, [this] {
        QScrollBar& bar = *scroll_->verticalScrollBar();
        bar.setValue(std::min(bar.maximum(), tutor_.isOver() ? card_->y() - margin : bar.maximum()));
    });
}

void LessonPanel::check()
{
    Reply reply{.number = numberIn(number_->text())};
    if (const int chosen = choices_->checkedId(); chosen >= 0)
        reply.choices << tutor_.page().challenge->topic->options(tutor_.page().setup.pipeline).at(chosen);
    tutor_.check(std::move(reply));
}

} // namespace fuselens::ui::lessons
