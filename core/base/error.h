#pragma once

#include <stdexcept>
#include <string>

namespace fuselens {

/// Where in a file something is. Lines and columns count from 1; 0 means not known.
struct Location {
    std::string file{};
    int line = 0;
    int column = 0;
};

/// Bad input or bad usage, in words for the user. what() is "file:line:column: cause". Exit code 2.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& cause) : Error(Location{}, cause) {}
    Error(Location location, const std::string& cause);

    const Location& location() const { return location_; }
    const std::string& cause() const { return cause_; }

private:
    Location location_;
    std::string cause_;
};

/// The input is sound but cannot be evaluated. The message names the operator, type or missing input. Exit code 3.
class Unevaluable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace fuselens
