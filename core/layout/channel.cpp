#include "core/layout/channel.h"

#include <cerrno>
#include <sys/socket.h>

namespace fuselens::layout {
namespace {

template <typename Byte, typename Transfer> bool transferAll(std::span<Byte> bytes, Transfer transfer)
{
    while (!bytes.empty()) {
        const ssize_t count = transfer(bytes);
        if (count > 0)
            bytes = bytes.subspan(static_cast<std::size_t>(count));
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

} // namespace

bool sendAll(int socket, std::span<const std::byte> bytes)
{
    return transferAll(bytes, [&](auto rest) { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

bool receiveAll(int socket, std::span<std::byte> bytes)
{
    return transferAll(bytes, [&](auto rest) { return recv(socket, rest.data(), rest.size(), 0); });
}

} // namespace fuselens::layout
