#pragma once

#include <cstddef>
#include <span>

/// Whole messages over the socket between the program and a worker. Each is false if the other end has gone, or the
/// socket's time limit has passed.
namespace fuselens::layout {

bool sendAll(int socket, std::span<const std::byte> bytes);
bool receiveAll(int socket, std::span<std::byte> bytes);

} // namespace fuselens::layout
