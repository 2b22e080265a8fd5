#include "core/formats/gzip.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <functional>
#include <memory>
#include <new>

namespace fuselens::formats {

namespace {

constexpr int gzipWindow = MAX_WBITS + 16;
using Stream = std::unique_ptr<z_stream, int (*)(z_stream*)>;
using Buffer = std::array<char, 1 << 16>;

z_stream streamOver(std::string_view bytes)
{
    z_stream stream{};
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    return stream;
}

void aimAt(z_stream& stream, Buffer& buffer)
{
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
}

/// Hands `take` the unpacked bytes piece by piece. Returns whether they were cut short.
bool unpack(std::string_view bytes, const Progress& progress, const std::function<void(std::string_view)>& take)
{
    z_stream stream = streamOver(bytes);
    if (inflateInit2(&stream, gzipWindow) != Z_OK)
        throw std::bad_alloc();
    const Stream owner(&stream, inflateEnd);

    Buffer buffer{};
    while (true) {
        progress.report(bytes.size() - stream.avail_in, bytes.size());
        aimAt(stream, buffer);
        const int status = inflate(&stream, Z_NO_FLUSH);
        take({buffer.data(), buffer.size() - stream.avail_out});
        if (status == Z_STREAM_END && isGzip(bytes.substr(bytes.size() - stream.avail_in)))
            inflateReset(&stream); // Another member follows, as after `cat a.gz b.gz`.
        else if (status == Z_STREAM_END || status == Z_BUF_ERROR)
            return status == Z_BUF_ERROR;
        else if (status != Z_OK)
            throw Error(std::string("the gzip data is damaged: ") + (stream.msg ? stream.msg : zError(status)));
    }
}

} // namespace

bool isGzip(std::string_view bytes)
{
    return bytes.starts_with("\x1f\x8b");
}

Inflated gunzip(std::string_view bytes, const Progress& progress)
{
    // Past this, the data is first only measured, so that a bomb is refused without taking memory.
    constexpr std::size_t mostOnTrust = 64 << 20;
    Inflated result;
    result.bytes.reserve(std::min(bytes.size() * 16, mostOnTrust));
    std::size_t size = 0;
    result.cutShort = unpack(bytes, progress, [&](std::string_view piece) {
        size += piece.size();
        if (size > limits::textBytes)
            throw Error("the unpacked file is past the limit of 1 GiB");
        if (size <= mostOnTrust)
            result.bytes += piece;
    });
    if (size > mostOnTrust) {
        result.bytes.clear();
        result.bytes.reserve(size);
        unpack(bytes, progress, [&](std::string_view piece) { result.bytes += piece; });
    }
    return result;
}

std::string gzip(std::string_view bytes)
{
    z_stream stream = streamOver(bytes);
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    const Stream owner(&stream, deflateEnd);

    std::string result;
    Buffer buffer{};
    for (int status = Z_OK; status == Z_OK;) {
        aimAt(stream, buffer);
        status = deflate(&stream, Z_FINISH);
        result.append(buffer.data(), buffer.size() - stream.avail_out);
    }
    return result;
}

} // namespace fuselens::formats
