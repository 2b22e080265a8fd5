#include "core/diagnosis/witness_files.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/base/wording.h"
#include "core/formats/formats.h"
#include "core/sources/recording.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

namespace fuselens::trace {

namespace {

namespace fs = std::filesystem;

/// The files of inputs that were in the folder already, and that the witness does not replace.
std::vector<std::string> otherInputs(const Tensors& tensors, const std::string& folder)
{
    std::set<std::string> others;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        if (entry.path().extension() == ".npy" || entry.path().extension() == ".npz")
            others.insert(entry.path().filename().string());
    }
    for (const auto& [name, tensor] : tensors)
        others.erase(fileSafe(name) + ".npy");
    return {others.begin(), others.end()};
}

} // namespace

std::string saveWitness(const judge::Witness& witness, const std::string& folder)
{
    const Tensors& tensors = witness.inputs.tensors;
    FileTransaction transaction;
    writeTensors(tensors, folder);
    if (!witness.isForWholeGraph) {
        formats::save(*witness.graphs[0], (fs::path(folder) / "before.flg").string(), "flg");
        formats::save(*witness.graphs[1], (fs::path(folder) / "after.flg").string(), "flg");
    }
    transaction.commit();

    std::string told = fmt::format("Saved the witness, {}, in {}.", counted(tensors.size(), "tensor"), folder);
    if (!witness.isForWholeGraph)
        told += " It is for the rewrite alone, whose two sides are there as before.flg and after.flg.";
    if (witness.inputs.seed != 0)
        told += fmt::format(" Other values come from --seed {}.", witness.inputs.seed);
    if (const std::vector<std::string> others = otherInputs(tensors, folder); !others.empty())
        told += fmt::format(" The folder also holds {}, which --inputs will read too.", listed(others, 3));
    return told;
}

} // namespace fuselens::trace
