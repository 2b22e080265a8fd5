#pragma once

#include "core/trace/trace.h"

#include <QRegularExpression>

namespace fuselens::ui {

class Folder;

/// Words that a node must all match. A word is looked for, in any case, in the node's name, operator, type, scope and
/// source, or after "name:", "op:", "type:", "scope:" or "source:" only there. Between slashes it is a regular
/// expression.
class Query {
public:
    explicit Query(const QString& text);

    bool isEmpty() const { return terms_.empty(); }
    /// Why a regular expression cannot be used, or empty.
    QString fault() const;

    /// The nodes that match, in program order, bodies included. `folder` adds the scopes that it inferred.
    std::vector<NodeId> find(const trace::State& state, const Folder& folder, const Progress& progress = {}) const;

private:
    struct Term {
        QString field; ///< Empty for any.
        QRegularExpression pattern;
    };

    std::vector<Term> terms_;
};

} // namespace fuselens::ui
