#include "core/formats/pt2/archive.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <fmt/core.h>
#include <zip.h>

#include <array>

namespace fuselens::formats {

Archive::Archive(std::string_view bytes) : zip_(nullptr, zip_discard), room_(bytes.size() + limits::textBytes)
{
    zip_error_t failure;
    zip_error_init(&failure);
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &failure);
    if (source != nullptr)
        zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &failure));
    const std::string cause = zip_error_strerror(&failure);
    zip_error_fini(&failure);
    if (!zip_) {
        zip_source_free(source);
        throw Error(fmt::format("the archive is cut short or damaged ({})", cause));
    }
}

std::vector<std::string> Archive::names() const
{
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
        if (const char* name = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(i), 0))
            names.emplace_back(name);
    }
    return names;
}

bool Archive::contains(const std::string& name) const
{
    return zip_name_locate(zip_.get(), name.c_str(), 0) >= 0;
}

std::string Archive::read(const std::string& name, const Progress& progress)
{
    const auto requireRoom = [&](std::uint64_t size) {
        if (size > room_)
            throw Error("the archive unpacks past the limit of 1 GiB more than its own size");
    };
    zip_stat_t claimed;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
    if (!file || zip_stat(zip_.get(), name.c_str(), 0, &claimed) != 0)
        throw Error(fmt::format("cannot unpack {}: {}", name, zip_strerror(zip_.get())));
    requireRoom(claimed.size);

    std::string bytes;
    bytes.reserve(claimed.comp_method == ZIP_CM_STORE
                      ? std::min(claimed.size, room_ > limits::textBytes ? room_ - limits::textBytes : 0)
                      : 0);
    std::array<char, 1 << 16> buffer{};
    while (const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size())) {
        progress.check();
        if (count < 0)
            throw Error(fmt::format("cannot unpack {}: {}", name, zip_file_strerror(file.get())));
        requireRoom(bytes.size() + static_cast<std::size_t>(count));
        bytes.append(buffer.data(), static_cast<std::size_t>(count));
    }
    room_ -= bytes.size();
    return bytes;
}

} // namespace fuselens::formats
