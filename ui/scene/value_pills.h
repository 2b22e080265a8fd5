#pragma once

#include "core/ir/ids.h"

#include <QString>

#include <unordered_map>

namespace fuselens::ui {

/// A value to show beside a node's box, such as one element of a witness.
struct ValuePill {
    QString text;
    bool isWrong = false;
};

struct ValuePills {
    using Side = std::unordered_map<NodeId, ValuePill>;

    Side before{}, after{};
};

} // namespace fuselens::ui
