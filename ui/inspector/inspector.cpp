#include "ui/inspector/inspector.h"

#include <QBoxLayout>
#include <QEvent>
#include <QGridLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace fuselens::ui {

namespace {

constexpr int mostLines = 24;

} // namespace

/// Two columns. Rows are kept and refilled, since making widgets would cost more than the rest of a Step.
class Inspector::Table : public QWidget {
public:
    Table() : grid_(new QGridLayout(this))
    {
        grid_->setContentsMargins({});
        grid_->setHorizontalSpacing(8);
        grid_->setVerticalSpacing(4);
        grid_->setColumnStretch(1, 1);
    }

    void setFacts(std::vector<Fact> facts)
    {
        while (rows_.size() < facts.size()) {
            const auto row = static_cast<int>(rows_.size());
            rows_.push_back({new PassageLabel(2), new PassageLabel(mostLines)});
            rows_.back().label->setFixedWidth(labelWidth());
            grid_->addWidget(rows_.back().label, row, 0);
            grid_->addWidget(rows_.back().text, row, 1);
        }

        for (std::size_t index = 0; index < rows_.size(); ++index) {
            const Row& row = rows_[index];
            if (index < facts.size()) {

                row.label->setPassage({{facts[index].label, Ink::Muted}});
                row.text->setPassage(std::move(facts[index].text));
            }
            row.label->setVisible(index < facts.size());
            row.text->setVisible(index < facts.size());
        }
        setVisible(!facts.empty());
    }

    PassageLabel* find(const QString& label) const
    {
        for (const Row& row : rows_) {
            if (row.label->isVisible() && row.label->text() == label)
                return row.text;
        }
        return nullptr;
    }

protected:
    void changeEvent(QEvent* event) override
    {
        if (event->type() != QEvent::FontChange)
            return;
        for (const Row& row : rows_)
            row.label->setFixedWidth(labelWidth());
    }

private:
    int labelWidth() const { return fontMetrics().horizontalAdvance(Inspector::tr("Comes from")) + 3; }

    struct Row {
        PassageLabel* label;
        PassageLabel* text;
    };

    QGridLayout* grid_;
    std::vector<Row> rows_;
};

Inspector::Inspector(Document& document, QWidget* parent)
    : QScrollArea(parent), document_(document), facts_(document), hint_(new PassageLabel(4)), nodeTable_(new Table),
      openBody_(new QPushButton(tr("Open body"))), buttons_(new QHBoxLayout), sections_(new QVBoxLayout),
      stepHeading_(new QLabel(tr("THIS STEP"))), stepTable_(new Table)
{
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(10, 2, 10, 8);
    layout->setSpacing(8);
    layout->addWidget(hint_);
    layout->addWidget(nodeTable_);
    buttons_->addWidget(openBody_);
    buttons_->addStretch();
    layout->addLayout(buttons_);
    stepHeading_->setProperty("role", "heading");
    stepHeading_->setContentsMargins(0, 6, 0, 0);
    stepHeading_->setIndent(0);
    layout->addWidget(stepHeading_);
    layout->addWidget(stepTable_);
    layout->addLayout(sections_);
    layout->addStretch(1);
    setWidget(page);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setBackgroundRole(QPalette::Base);
    openBody_->setFocusPolicy(Qt::TabFocus);

    connect(openBody_, &QPushButton::clicked, this, &Inspector::openBody);
    connect(&document, &Document::moved, this, &Inspector::refresh);
    connect(&document, &Document::selectionChanged, this, &Inspector::refresh);
}

void Inspector::addSection(QWidget* section)
{
    sections_->addWidget(section);
}

void Inspector::addLeadingSection(QWidget* section)
{
    auto* layout = static_cast<QBoxLayout*>(widget()->layout());
    layout->insertWidget(layout->indexOf(nodeTable_), section);
}

void Inspector::setForm(QWidget* form, QWidget* button)
{
    static_cast<QBoxLayout*>(widget()->layout())->insertWidget(0, form);
    formButton_ = button;
    buttons_->insertWidget(buttons_->count() - 1, button);
}

PassageLabel* Inspector::fact(const QString& label) const
{
    PassageLabel* found = nodeTable_->find(label);
    return found != nullptr ? found : stepTable_->find(label);
}

void Inspector::showEvent(QShowEvent* event)
{
    QScrollArea::showEvent(event);
    refresh();
}

void Inspector::showModel()
{
    document_.select({});
    present({});
}

void Inspector::present(NodeId node)
{
    if (!isVisible())
        return;
    const std::size_t selected = document_.selection().size();
    hint_->setVisible(!node || selected > 1);
    hint_->setPassage({{node ? tr("The first of %1 selected nodes").arg(selected)
                             : tr("The whole model. Select a node to see its type, users, origin and fate."),
                        Ink::Muted}});
    nodeTable_->setFacts(node ? facts_.of(node) : document_.isOpen() ? facts_.ofModel() : std::vector<Fact>());
    openBody_->setVisible(node && !document_.stateWith(node)->graph.node(node).bodies.empty());
    if (formButton_ != nullptr)
        formButton_->setVisible(node && document_.graph().contains(node));

    std::vector<Fact> working;
    if (const Step* step = document_.isOpen() ? document_.cursor().step() : nullptr) {
        for (const Detail& detail : step->details)
            working.push_back({oneLine(detail.label), {{oneLine(detail.text)}}});
    }
    stepHeading_->setVisible(!working.empty());
    stepTable_->setFacts(std::move(working));
}

void Inspector::openBody()
{
    const NodeId node = document_.currentNode();
    const Graph& graph = document_.stateWith(node)->graph;
    const std::vector<BlockId>& bodies = graph.node(node).bodies;
    if (bodies.size() == 1) {
        emit bodyRequested(node, 0);
        return;
    }
    QMenu menu;
    for (std::size_t index = 0; index < bodies.size(); ++index) {
        const Symbol name = graph.block(bodies[index]).name;
        menu.addAction(name.empty() ? tr("Body %1").arg(index + 1) : plainLabel(oneLine(name.view())),
                       [this, node, index] { emit bodyRequested(node, index); });
    }
    menu.exec(openBody_->mapToGlobal(openBody_->rect().bottomLeft()));
}

} // namespace fuselens::ui
