#include "core/diagnosis/reproducer_folder.h"

#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/base/wording.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

namespace fuselens::trace {

namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

constexpr std::string_view opening = "#!/bin/sh\n# Exits with 1 while the fault is there.\nhere=$(dirname \"$0\")\n";
constexpr std::string_view listHeading = "\n# Written with this script, and replaced by the next reproducer:\n";

std::string listLine(const fs::path& folder, const std::string& name)
{
    return fmt::format("# {}  {}\n", digestOfFile((folder / name).string()), name);
}

/// The files of `folder` that a reproducer made of `fresh` would replace, or be confused with.
Names filesInTheWay(const fs::path& folder, const Names& fresh, const std::string& script)
{
    Names found;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        const std::string name = entry.path().filename().string();
        if (name.starts_with("00_") || name.starts_with("01_"))
            found.insert(name);
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "data", absent)) {
        if (entry.path().extension() == ".npy" || entry.path().extension() == ".npz")
            found.insert("data/" + entry.path().filename().string());
    }
    Names named = fresh;
    const std::string list = script.substr(std::min(script.find(listHeading), script.size()));
    for (const std::string_view line : pieces(list, '\n')) {
        const std::size_t gap = line.find("  ");
        if (gap != std::string_view::npos && line.find("../") == std::string_view::npos && line[gap + 2] != '/')
            named.emplace(line.substr(gap + 2));
    }
    for (const std::string& name : named) {
        if (fs::exists(fs::symlink_status(folder / name, absent)))
            found.insert(name);
    }
    return found;
}

} // namespace

void installReproducer(const std::string& draft, const std::string& command, const std::string& folder)
{
    const fs::path place = folder;
    Names fresh;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(draft)) {
        if (entry.is_regular_file())
            fresh.insert(entry.path().lexically_relative(draft).string());
    }

    const std::string scriptPath = (place / reproducerScriptName).string();
    const std::string earlier = stampOf(scriptPath) ? readFile(scriptPath) : "";
    const auto mentions = [&](std::string_view text) { return earlier.find(text) != std::string::npos; };
    const auto isOwn = [&](const std::string& name) {
        if (!earlier.starts_with(opening) || !stampOf((place / name).string()))
            return false;
        // The first releases kept no list, so their files are known only by name.
        return mentions(listHeading) ? mentions(listLine(place, name))
                                     : fresh.contains(name) || mentions("\"$here\"/" + name + " ");
    };
    const Names inTheWay = filesInTheWay(place, fresh, earlier);
    std::vector<std::string> foreign;
    std::ranges::remove_copy_if(inTheWay, std::back_inserter(foreign), isOwn);
    if (std::error_code absent; fs::exists(scriptPath, absent) && !earlier.starts_with(opening))
        foreign.emplace_back(reproducerScriptName);
    if (!foreign.empty())
        throw Error({folder},
                    fmt::format("the folder holds other dumps or inputs ({}); choose a new one for the reproducer",
                                listed(foreign)));

    makeFolder(folder);
    FileTransaction transaction;
    for (const std::string& name : inTheWay) {
        if (!fresh.contains(name))
            transaction.remove((place / name).string());
    }
    std::string text = fmt::format("{}exec {} \"$@\"\n{}", opening, command, listHeading);
    for (const std::string& name : fresh) {
        const fs::path source = fs::path(draft) / name;
        makeFolder((place / name).parent_path().string());
        OutputFile copy((place / name).string());
        readPieces(source.string(), 0, fs::file_size(source), [&](std::string_view piece) { copy.write(piece); });
        copy.commit();
        text += listLine(draft, name);
    }
    OutputFile script(scriptPath);
    script.write(text);
    script.makeExecutable();
    script.commit();
    transaction.commit();
}

} // namespace fuselens::trace
