#pragma once

#include "ui/widgets/note_list.h"

namespace fuselens::ui {

class MainWindow;
class SearchField;

/// A tab that lists what the search has found, for as long as there is a query.
class MatchList : public NoteList {
    Q_OBJECT

public:
    MatchList(MainWindow& window, const SearchField& field);
};

} // namespace fuselens::ui
