#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Pieces of the sentences that users read.
namespace fuselens {

/// "a", "a and b", "a, b and c". Past `most` names: "a, b and 7 more".
std::string listed(const std::vector<std::string>& names, std::size_t most = 6);

/// "1 node", "4,008 nodes". The noun must take a plain s.
std::string counted(std::size_t count, std::string_view noun);

/// "512 B", "3.2 MB" for the unit "B"; "231 MFLOP" for "FLOP".
std::string scaled(double amount, std::string_view unit);

/// The candidate at the least edit distance from `name`; empty if there are none.
std::string nearestName(std::string_view name, const std::vector<std::string>& candidates);

/// "unknown pass 'cze'; did you mean 'cse'?", where `what` is "pass".
std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string>& candidates);

} // namespace fuselens
