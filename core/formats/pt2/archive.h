#pragma once

#include "core/base/progress.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct zip;

namespace fuselens::formats {

/// A zip archive in memory, which must outlive this. Its functions throw Error.
class Archive {
public:
    explicit Archive(std::string_view bytes);

    std::vector<std::string> names() const;
    bool contains(const std::string& name) const;
    std::string read(const std::string& name, const Progress& progress);

private:
    std::unique_ptr<zip, void (*)(zip*)> zip_;
    std::uint64_t room_; ///< What may still be unpacked.
};

} // namespace fuselens::formats
