#pragma once

#include <stdexcept>
#include <string>

namespace fuselens {

/// A fault of Fuselens itself. It is neither an Error nor an Unevaluable, so that nothing which forgives bad input or
/// an unknown operator can hide it.
class InternalError : public std::runtime_error {
public:
    explicit InternalError(const std::string& cause) : std::runtime_error("internal error in Fuselens: " + cause) {}
};

/// For a handler of std::exception: what to tell the user. A misuse of the standard library is an internal error.
std::string messageOfCurrentException();

} // namespace fuselens
