#include "ui/document/standing.h"

#include "core/base/wording.h"

#include <QLocale>

#include <cmath>

namespace fuselens::ui {

const trace::StageRun& runOfStep(const Document& document, std::size_t index)
{
    return document.trace().runs()[document.trace().runOfStep(index)];
}

std::size_t judgedPosition(const Document& document, std::size_t index)
{
    const trace::StageRun& run = runOfStep(document, index);
    return run.stage.judgedAsWhole() ? run.end : index + 1;
}

Standing standingOfStep(const Document& document, std::size_t index)
{
    const std::vector<lint::Finding>& errors = document.trace().verdict(judgedPosition(document, index)).introduced;
    const auto isAccepted = [&](const lint::Finding& error) {
        return document.trace().pipeline().judging.accepted.contains(
            {runOfStep(document, index).stage.id, std::string(error.rule)});
    };
    if (!errors.empty())
        return std::ranges::all_of(errors, isAccepted) ? Standing::Caveat : Standing::Broken;
    if (runOfStep(document, index).stage.traits().isUsersOwn)
        return Standing::Edited;
    const eval::Comparison* values = document.valuesOfStep(index);
    if (values == nullptr)
        return document.checksValues() ? Standing::Pending : Standing::Unchecked;
    if (values->different())
        return values->accepted ? Standing::Caveat : Standing::Broken;
    if (!values->checked())
        return Standing::Unchecked;
    return values->caveat.empty() ? Standing::Sound : Standing::Caveat;
}

Span markOf(Standing standing)
{
    switch (standing) {
    case Standing::Sound:
        return {"✓", Ink::Good};
    case Standing::Edited:
        return {"✎", Ink::Accent};
    case Standing::Caveat:
        return {"△", Ink::Warning};
    case Standing::Unchecked:
        return {"○", Ink::Muted};
    case Standing::Pending:
        return {"…", Ink::Faint};
    case Standing::Broken:
        break;
    }
    return {"✕", Ink::Error};
}

Span lintVerdictAt(const Document& document, std::size_t position)
{
    const trace::Verdict& verdict = document.trace().verdict(position);
    if (!verdict.introduced.empty())
        return {"✕ " + oneLine(counted(verdict.introduced.size(), position == 0 ? "lint error" : "new lint error")),
                Ink::Error};
    if (verdict.errors > 0)
        return {Document::tr("! %1 from before").arg(oneLine(counted(verdict.errors, "lint error"))), Ink::Warning};
    if (verdict.warnings > 0)
        return {Document::tr("✓ no lint errors, %1").arg(oneLine(counted(verdict.warnings, "warning"))), Ink::Good};
    return {Document::tr("✓ lint clean"), Ink::Good};
}

Span valueVerdictOf(const Document& document, std::size_t index)
{
    const eval::Comparison* values = document.valuesOfStep(index);
    if (values == nullptr && document.checksValues())
        return {Document::tr("checking values…"), Ink::Faint};
    if (values == nullptr)
        return {Document::tr("○ values not checked: checking is switched off"), Ink::Muted};
    const QString text = oneLine(toString(*values));
    if (values->accepted)
        return {Document::tr("△ accepted: %1").arg(text), Ink::Warning};
    if (values->same())
        return values->caveat.empty() ? Span{"✓ " + text, Ink::Good} : Span{"△ " + text, Ink::Warning};
    if (!values->checked())
        return {"○ " + text, Ink::Muted};
    const bool meant = runOfStep(document, index).stage.traits().isUsersOwn;
    return meant ? Span{"≠ " + text, Ink::Warning} : Span{"✕ " + text, Ink::Error};
}

const eval::Comparison* findingOnScreen(const Document& document)
{
    const eval::Comparison* values =
        document.isOpen() && document.position() > 0 ? document.valuesOfStep(document.position() - 1) : nullptr;
    return values != nullptr && (values->different() || !values->caveat.empty()) ? values : nullptr;
}

QString grouped(double number)
{
    return QLocale(QLocale::English).toString(number, 'f', 0);
}

QString signedCount(double number)
{
    return (number < 0 ? "−" : number > 0 ? "+" : "±") + grouped(std::abs(number));
}

} // namespace fuselens::ui
