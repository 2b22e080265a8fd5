#include "tests/bench/pass_work.h"

#include "core/formats/flg/flg.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::bench {

namespace {

/// Lines of `.flg` that lead from %x{0} to %x{1}, where {0} is the number of the repeat and {1} that of the next.
struct Motif {
    std::string_view lines;
    std::string_view type = "f32[4,4]";
    std::string_view dialect = "fx";
};

const std::map<std::string_view, Motif> motifs{
    {"cse", {"%a{0} = torch.sin(%x{0})\n%b{0} = torch.sin(%x{0})\n%x{1} = torch.mm(%a{0}, %b{0})\n"}},
    {"fold-constants",
     {"%w{0} = parameter w{0}(value=<f32[1] = [2]>)\n%a{0} = torch.mul(%w{0}, 2)\n%x{1} = torch.add(%x{0}, %a{0})\n"}},
    {"fold-batchnorm",
     {"%w{0} = parameter w{0}(value=<f32[1,1,1,1] = [2]>)\n%m{0} = parameter m{0}(value=<f32[1] = [1]>)\n"
      "%v{0} = parameter v{0}(value=<f32[1] = [4]>)\n%c{0} = torch.conv2d(%x{0}, %w{0})\n"
      "%x{1} = torch.nn.functional.batch_norm(%c{0}, %m{0}, %v{0})\n",
      "f32[1,1,4,4]"}},
    {"fuse-einsums",
     {"%a{0} = torch.einsum('ij,jk->ik', %x{0}, %x0)\n%b{0} = torch.einsum('ij,kj->ik', %a{0}, %x0)\n"
      "%x{1} = torch.tanh(%b{0})\n"}},
    {"order-einsums",
     {"%v{0} = torch.sum(%x{0}, 0)\n%a{0} = torch.einsum('ij,jk,k->i', %x{0}, %x0, %v{0})\n"
      "%x{1} = torch.add(%x{0}, %a{0})\n"}},
    {"fuse-scalars",
     {"%a{0} = torch.mul(%x{0}, 2)\n%b{0} = torch.mm(%a{0}, %x0)\n%c{0} = torch.div(%b{0}, 3)\n"
      "%x{1} = torch.tanh(%c{0})\n"}},
    {"fuse-lookups",
     {"%a{0}: enc f64[] = sin(%x{0})\n%b{0}: enc i64[] = astype(%a{0}, dtype=int_)\n%y{0}: enc i64<u2>[] = input\n"
      "%x{1}: enc i64[] = add(%b{0}, %y{0})\n",
      "enc i64<u2>[]", "concrete"}},
    {"fuse-patterns", {"%a{0} = torch.conv2d(%x{0}, %x0)\n%x{1} = torch.relu(%a{0})\n", "f32[1,1,1,1]"}},
    {"fuse-pointwise", {"%a{0} = torch.sin(%x{0})\n%b{0} = torch.add(%a{0}, %x{0})\n%x{1} = torch.mm(%b{0}, %x0)\n"}},
    {"fuse-kernels", {"%a{0} = torch.sin(%x{0})\n%b{0} = torch.softmax(%a{0}, 0)\n%x{1} = torch.mm(%b{0}, %x0)\n"}},
    {"unfuse",
     {"%x{1} = group fusion_group(%x{0}) {{\n%p = input\n%a = torch.sin(%p)\n%b = torch.cos(%a)\nreturn %b\n}}\n"}},
    {"dce", {"%a{0} = torch.sin(%x{0})\n%b{0} = torch.cos(%a{0})\n%x{1} = torch.tanh(%x{0})\n"}},
};

} // namespace

Graph workFor(std::string_view pass, std::size_t nodes)
{
    const Motif& motif = motifs.at(pass);
    const std::size_t repeats = nodes / static_cast<std::size_t>(std::ranges::count(motif.lines, '\n'));
    std::string lines = fmt::format("flg 1 {}\n%x0: {} = input\n", motif.dialect, motif.type);
    for (std::size_t repeat = 0; repeat < repeats; ++repeat)
        lines += fmt::format(fmt::runtime(motif.lines), repeat, repeat + 1);
    return formats::readFlg(lines + fmt::format("return %x{}\n", repeats), std::string(), {});
}

} // namespace fuselens::bench
