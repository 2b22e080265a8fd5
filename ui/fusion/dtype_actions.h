#pragma once

#include "core/ir/ids.h"

#include <QString>

#include <memory>

namespace fuselens::lint {
class DtypeTable;
}

namespace fuselens::ui {

class Document;
class MainWindow;

/// Asks for a file, and then loads it.
void chooseDtypeTable(MainWindow& window);
/// A file that cannot be read gets a message, and the table in force stays.
void loadDtypeTable(MainWindow& window, const QString& path);
/// Null stands for the built-in table.
void useDtypeTable(Document& document, std::shared_ptr<const lint::DtypeTable> table);

/// Mends a dtype-constraint finding on Document::graph(), as a Step of the user's.
void insertCasts(Document& document, NodeId node);

} // namespace fuselens::ui
