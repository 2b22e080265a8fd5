#include "core/formats/gzip.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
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

} // namespace

bool isGzip(std::string_view bytes)
{
    return bytes.starts_with("\x1f\x8b");
}

Inflated gunzip(std::string_view bytes, const Progress& progress)
{
    z_stream stream = streamOver(bytes);
    if (inflateInit2(&stream, gzipWindow) != Z_OK)
        throw std::bad_alloc();
    const Stream owner(&stream, inflateEnd);

    Inflated result;
    result.bytes.reserve(std::min(bytes.size() * 16, limits::textBytes));
    Buffer buffer{};
    while (true) {
        progress.report(bytes.size() - stream.avail_in, bytes.size());
        aimAt(stream, buffer);
        const int status = inflate(&stream, Z_NO_FLUSH);
        const std::size_t count = buffer.size() - stream.avail_out;
        if (result.bytes.size() + count > limits::textBytes)
            throw Error("the unpacked file is past the limit of 1 GiB");
        result.bytes.append(buffer.data(), count);

        if (status == Z_STREAM_END && isGzip(bytes.substr(bytes.size() - stream.avail_in))) {
            inflateReset(&stream); // Another member follows, as after `cat a.gz b.gz`.
        } else if (status == Z_STREAM_END || status == Z_BUF_ERROR) {
            result.cutShort = status == Z_BUF_ERROR;
            return result;
        } else if (status != Z_OK) {
            throw Error(std::string("the gzip data is damaged: ") + (stream.msg ? stream.msg : zError(status)));
        }
    }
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
