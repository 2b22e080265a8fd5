#include "ui/editing/rules_panel.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "ui/widgets/passage.h"

#include <QPushButton>

namespace fuselens::ui {

namespace {

constexpr int typingPause = 500;

} // namespace

RulesPanel::RulesPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), editor_(new CodeEditor), status_(new PassageLabel(1)),
      reset_(new QPushButton(tr("Use the built-in rules")))
{
    editor_->setObjectName("rules-text");
    editor_->placeIn(*this, status_, {reset_});

    pause_.setSingleShot(true);
    pause_.setInterval(typingPause);
    connect(editor_, &CodeEditor::typed, &pause_, qOverload<>(&QTimer::start));
    connect(&pause_, &QTimer::timeout, this, &RulesPanel::applyText);
    connect(reset_, &QPushButton::clicked, this, [this] { setRules(std::nullopt); });
    connect(&document, &Document::opened, this, [this] { meant_.reset(); });
    connect(&document, &Document::pipelineChanged, this, &RulesPanel::follow);
}

const std::vector<passes::PatternRule>& RulesPanel::rulesInForce() const
{
    const auto& own = document_.pipeline().passOptions.rules;
    return own ? *own : passes::builtInRules();
}

void RulesPanel::follow()
{
    if (meant_ != rulesInForce()) {
        meant_ = rulesInForce();
        pause_.stop();
        editor_->showText(QString::fromStdString(passes::printRules(*meant_)));
        editor_->setUnderlines({});
    }
    reset_->setVisible(document_.pipeline().passOptions.rules.has_value());
    if (!editor_->underlines().empty())
        return;
    const bool used = std::ranges::any_of(document_.pipeline().stages, [](const trace::Stage& stage) {
        return stage.enabled && stage.builtInPass() != nullptr && stage.builtInPass()->readsRules;
    });
    const QString count = oneLine(counted(meant_->size(), "rule"));
    status_->setPassage({used ? Span{tr("fuse-patterns has %1. Changes apply as you type.").arg(count), Ink::Muted}
                              : Span{tr("These take effect once the pipeline has fuse-patterns."), Ink::Warning}});
}

void RulesPanel::applyText()
{
    try {
        meant_ = passes::parseRules(editor_->toPlainText().toStdString(), {});
    } catch (const Error& error) {
        const Location& place = error.location();
        editor_->setUnderlines({{place.line, place.column, true, oneLine(error.cause())}});
        status_->setPassage({{tr("Line %1: %2").arg(place.line).arg(oneLine(error.cause())), Ink::Error}});
        return;
    }
    editor_->setUnderlines({});
    if (meant_ != rulesInForce())
        setRules(meant_);
    follow();
}

void RulesPanel::setRules(std::optional<std::vector<passes::PatternRule>> rules)
{
    trace::Pipeline pipeline = document_.pipeline();
    pipeline.passOptions.rules = std::move(rules);
    document_.change(tr("Change the pattern rules"), std::move(pipeline));
}

} // namespace fuselens::ui
