#include "ui/explore/match_list.h"

#include "core/diff/phrases.h"
#include "core/ir/names.h"
#include "ui/document/standing.h"
#include "ui/explore/search_field.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

namespace {

Note noteOn(const trace::State& state, NodeId id)
{
    if (!state.graph.contains(id))
        return {};
    const Node& node = state.graph.node(id);
    Passage text{{oneLine(trace::operatorWord(state.graph, id)), Ink::Text, true},
                 {"  " + oneLine(trace::shortName(nameOf(state.graph, id)))}};
    if (node.result() && state.types.of(node.result()).isKnown())
        text.push_back({"  " + oneLine(toString(state.types.of(node.result()))), Ink::Muted, false, true});
    const std::string_view source = node.source.view();
    if (const std::size_t code = source.find("code: "); code != source.npos)
        text.push_back({"  " + oneLine(source.substr(code + 6)), Ink::Faint});
    return {{}, std::move(text), {{oneLine(trace::siteOf(state.graph, {id}).scope), Ink::Muted}}};
}

} // namespace

MatchList::MatchList(MainWindow& window, const SearchField& field)
{
    Document& document = window.document();
    window.addTab(tr("Found"), this);
    window.setTabVisible(this, false);
    connect(this, &NoteList::chosen, this, [&](std::size_t row) {
        if (row < field.matches().size() && document.stateWith(field.matches()[row]) != nullptr)
            document.reveal({field.matches()[row]});
    });
    connect(&field, &SearchField::searched, this, [&, this, query = QString()](bool hasQuery) mutable {
        window.setTabVisible(this, hasQuery);
        window.setTabTitle(this, tr("Found %1").arg(grouped(static_cast<double>(field.matches().size()))));
        // Stepping searches again, and must leave the user on the tab that they have gone to.
        const bool isNew = std::exchange(query, field.text()) != field.text();
        if (!hasQuery) {
            setNotes(0, {}, {});
            return;
        }
        setNotes(
            field.matches().size(),
            [state = document.cursor().after(), nodes = field.matches()](std::size_t row) {
                return noteOn(state, nodes[row]);
            },
            tr("No node matches."));
        if (isNew)
            window.showPanel(this);
    });
}

} // namespace fuselens::ui
