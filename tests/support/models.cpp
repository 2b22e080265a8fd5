#include "tests/support/models.h"

#include <fmt/core.h>

namespace fuselens::testing {

std::string decoderLines(int layers)
{
    std::string inputs = "%x0: f32[8,8] = input\n%positions: f32[8,8] = input\n";
    std::string body = "%mask = torch.cumsum(%positions, 0)\n";
    for (int layer = 0; layer < layers; ++layer) {
        for (const char* module :
             {"self_attn_q_proj", "self_attn_k_proj", "self_attn_v_proj", "mlp_gate", "mlp_up", "mlp_down"})
            inputs += fmt::format("%p_layers_{}_{}_weight: f32[8,8] = input\n", layer, module);
        body += fmt::format(
            R"flg(%q{0} = torch.mm(%x{0}, %p_layers_{0}_self_attn_q_proj_weight) @scope("layers.{0}.self_attn")
%k{0} = torch.mm(%x{0}, %p_layers_{0}_self_attn_k_proj_weight) @scope("layers.{0}.self_attn")
%v{0} = torch.mm(%x{0}, %p_layers_{0}_self_attn_v_proj_weight) @scope("layers.{0}.self_attn")
%scores{0} = torch.mm(%q{0}, %k{0})
%scaled{0} = torch.mul(%scores{0}, 0.35)
%masked{0} = torch.sub(%scaled{0}, %mask)
%weights{0} = torch.softmax(%masked{0}, -1)
%attended{0} = torch.mm(%weights{0}, %v{0})
%h{0} = torch.add(%x{0}, %attended{0})
%gate{0} = torch.mm(%h{0}, %p_layers_{0}_mlp_gate_weight) @scope("layers.{0}.mlp")
%up{0} = torch.mm(%h{0}, %p_layers_{0}_mlp_up_weight) @scope("layers.{0}.mlp")
%sigmoid{0} = torch.sigmoid(%gate{0}) @scope("layers.{0}.mlp")
%silu{0} = torch.mul(%gate{0}, %sigmoid{0}) @scope("layers.{0}.mlp")
%gated{0} = torch.mul(%silu{0}, %up{0}) @scope("layers.{0}.mlp")
%down{0} = torch.mm(%gated{0}, %p_layers_{0}_mlp_down_weight) @scope("layers.{0}.mlp")
%x{1} = torch.add(%h{0}, %down{0})
)flg",
            layer, layer + 1);
    }
    return inputs + body + fmt::format("return %x{}", layers);
}

std::shared_ptr<const trace::Trace> traceOfPasses(Graph graph, const std::string& passes)
{
    trace::Pipeline pipeline{.input = std::make_shared<const Graph>(std::move(graph))};
    for (const std::string& name : passes::expandPassList(passes))
        pipeline.stages.push_back({.name = name});
    return std::make_shared<const trace::Trace>(std::move(pipeline));
}

} // namespace fuselens::testing
