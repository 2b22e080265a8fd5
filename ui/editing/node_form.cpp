#include "ui/editing/node_form.h"

#include "core/editing/argument_text.h"
#include "core/formats/flg/flg.h"
#include "core/formats/flg/tokens.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "ui/editing/graph_edits.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QFormLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>

namespace fuselens::ui {

namespace {

using Verb = trace::EditCommand::Verb;

constexpr std::size_t mostFields = 24;

/// The name that the operator knows an argument by, else its number.
QString labelOf(const ops::Call& call, std::size_t index)
{
    const Argument& argument = call.node().arguments[index];
    if (!argument.name.empty())
        return oneLine(argument.name.view());
    for (std::size_t place = 0; call.definition() != nullptr && place < call.argumentCount(); ++place) {
        if (call.argumentAt(place) == &argument.value)
            return oneLine(call.argumentName(place));
    }
    return NodeForm::tr("Argument %1").arg(index + 1);
}

/// A bare value in the field of a named argument is that argument's.
QString withKeyword(const QString& text, Symbol keyword)
{
    static const QRegularExpression named(R"re(^([\w.]+|"(\\.|[^"\\])*")\s*=)re");
    if (keyword.empty() || text.isEmpty() || named.match(text).hasMatch())
        return text;
    const std::string name =
        formats::flg::isBareName(keyword.view()) ? keyword.str() : formats::flg::stringLiteral(keyword.view());
    return QString::fromStdString(name) + '=' + text;
}

} // namespace

NodeForm::NodeForm(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), form_(new QFormLayout(this)),
      name_(addField("name", &NodeForm::commitName)), operator_(addField("operator", &NodeForm::commitOperator)),
      module_(addField("module", &NodeForm::commitModule)), type_(addField("type", &NodeForm::commitType))
{
    form_->setContentsMargins(0, 0, 0, 4);
    form_->setVerticalSpacing(3);
    type_->setPlaceholderText(tr("inferred; or f32[2,3]"));
    module_->setPlaceholderText("ReLU(inplace=True)");
    operator_->setToolTip(tr("A name such as relu, or the dialect's own spelling"));
    connect(&document, &Document::moved, this, &NodeForm::refresh);
    connect(&document, &Document::selectionChanged, this, &NodeForm::refresh);
    hide();
}

QLineEdit* NodeForm::addField(const QString& name, void (NodeForm::*commit)(), int row)
{
    auto* field = new QLineEdit;
    field->setObjectName(name + "-field");
    field->setFont(theme::monospaceFont());
    field->setMaxLength(std::numeric_limits<int>::max());
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", "muted");
    form_->insertRow(row, label, field);
    connect(field, &QLineEdit::editingFinished, this, [this, field, commit] {
        if (!field->isModified() || !node_)
            return;
        field->setModified(false);
        (this->*commit)();
    });
    return field;
}

void NodeForm::setEditing(bool editing)
{
    if (std::exchange(editing_, editing) == editing)
        return;
    refresh();
    emit editingChanged(editing);
}

void NodeForm::focusName()
{
    QLineEdit* field = name_->isHidden() && !resultNames_.empty() ? results_.front() : name_;
    field->setFocus();
    field->selectAll();
}

void NodeForm::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape)
        setEditing(false);
    else
        QWidget::keyPressEvent(event);
}

/// What the user is typing stays, unless the form has turned to another node.
void NodeForm::fill(QLineEdit* field, const QString& label, const QString& text, bool force)
{
    static_cast<QLabel*>(form_->labelForField(field))->setText(fontMetrics().elidedText(label, Qt::ElideRight, 90));
    field->setAccessibleName(label);
    if ((force || !field->isModified()) && field->text() != text) {
        field->setText(text);
        field->setCursorPosition(0);
    }
}

void NodeForm::refresh()
{
    const NodeId current = editing_ ? document_.currentNode() : NodeId();
    const NodeId shown = std::exchange(node_, current && document_.graph().contains(current) ? current : NodeId());
    setVisible(static_cast<bool>(node_));
    if (!node_)
        return;

    const Graph& graph = document_.graph();
    const Node& node = graph.node(node_);
    const bool another = shown != node_;
    const Type declared = node.result() ? graph.value(node.result()).type : Type();
    fill(name_, tr("Name"), QString::fromStdString(nameOf(graph, node_)), another);
    fill(operator_, tr("Operator"), QString::fromStdString(node.op.str()), another);
    const std::string module = node.module ? formats::flgText(formats::literalOf(*node.module)) : "";
    fill(module_, tr("Class"), QString::fromStdString(module), another);
    fill(type_, tr("Type"), declared.isKnown() ? QString::fromStdString(formats::flgText(declared)) : QString(),
         another);
    form_->setRowVisible(name_, node.kind != NodeKind::Output);
    form_->setRowVisible(operator_, node.kind == NodeKind::Call);
    form_->setRowVisible(module_, node.form == Form::Module);
    form_->setRowVisible(type_, !node.results.empty());
    refreshResults(another);

    const std::vector<std::string> texts = trace::argumentTexts(graph, node_);
    const ops::Call call = ops::bind(graph, node_);
    argumentsInUse_ = std::min(texts.size(), mostFields) + 1;
    while (arguments_.size() < argumentsInUse_)
        arguments_.push_back(addField(QStringLiteral("argument%1").arg(arguments_.size()), &NodeForm::commitArguments));
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
        const bool spare = index + 1 >= argumentsInUse_;
        fill(arguments_[index], spare ? tr("Add") : labelOf(call, index),
             spare ? QString() : QString::fromStdString(texts[index]), another);
        arguments_[index]->setPlaceholderText(!spare                            ? tr("removed")
                                                  : node.kind == NodeKind::Call ? "name=value"
                                                                                : "value=…");
        form_->setRowVisible(arguments_[index], index < argumentsInUse_);
    }
    furtherArguments_.clear();
    for (std::size_t index = mostFields; index < texts.size(); ++index)
        furtherArguments_ << QString::fromStdString(texts[index]);
}

void NodeForm::refreshResults(bool another)
{
    const Graph& graph = document_.graph();
    const Node& node = graph.node(node_);
    const bool isOutput = node.kind == NodeKind::Output;
    resultNames_.clear();
    for (const ValueId value : isOutput ? node.operands : node.results) {
        if (resultNames_.size() < mostFields && (isOutput || !node.name.empty() || node.results.size() > 1))
            resultNames_.push_back(QString::fromStdString(graph.value(value).name));
    }
    while (results_.size() < resultNames_.size()) {
        QLineEdit* previous = results_.empty() ? name_ : results_.back();
        const int row = static_cast<int>(results_.size()) + 1;
        results_.push_back(addField(QStringLiteral("result%1").arg(results_.size()), &NodeForm::commitResults, row));
        setTabOrder(previous, results_.back());
    }
    for (std::size_t index = 0; index < results_.size(); ++index) {
        const QString label = isOutput ? tr("Output name") : tr("Result");
        if (index < resultNames_.size())
            fill(results_[index],
                 resultNames_.size() == 1 ? label : (isOutput ? tr("Output %1") : tr("Result %1")).arg(index + 1),
                 resultNames_[index], another);
        form_->setRowVisible(results_[index], index < resultNames_.size());
    }
}

void NodeForm::commitResults()
{
    for (std::size_t index = 0; index < resultNames_.size(); ++index) {
        if (const QString name = results_[index]->text().trimmed(); name != resultNames_[index])
            editNodes(document_, tr("Rename %1").arg(resultNames_[index]), {node_},
                      {.verb = Verb::RenameResult, .text = name.toStdString(), .result = index});
    }
}

void NodeForm::commitName()
{
    editNodes(document_, tr("Rename %1"), {node_},
              {.verb = Verb::Rename, .text = name_->text().trimmed().toStdString()});
}

void NodeForm::commitOperator()
{
    editNodes(document_, tr("Change %1"), {node_},
              {.verb = Verb::SetOperator, .text = operator_->text().trimmed().toStdString()});
}

void NodeForm::commitModule()
{
    editNodes(document_, tr("Change %1"), {node_},
              {.verb = Verb::SetModule, .text = module_->text().trimmed().toStdString()});
}

void NodeForm::commitType()
{
    editNodes(document_, tr("Retype %1"), {node_},
              {.verb = Verb::SetType, .text = type_->text().trimmed().toStdString()});
}

void NodeForm::commitArguments()
{
    const Arguments& arguments = document_.graph().node(node_).arguments;
    QStringList texts;
    for (std::size_t index = 0; index + 1 < argumentsInUse_; ++index)
        texts << withKeyword(arguments_[index]->text().trimmed(), arguments.at(index).name);
    texts << furtherArguments_ << arguments_[argumentsInUse_ - 1]->text().trimmed();
    texts.removeAll(QString());
    editNodes(document_, tr("Change %1"), {node_},
              {.verb = Verb::SetArguments, .text = texts.join(", ").toStdString()});
}

} // namespace fuselens::ui
