#include "api/plan.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command plan_command() {
  const auto options = std::make_shared<api::PlanOptions>();
  return {
      .name = "plan",
      .summary = "Find the fastest parallel layout that fits",
      .example = "npuscope plan profiles/ --devices 64 --global-batch 512 --memory-gb 64",
      .options =
          {
              {"PATH", &options->paths, "Profiles of one model, its config.json, or both", true},
              {"--devices", &options->devices, "Devices to plan for; by default as profiled"},
              {"--global-batch", &options->global_batch, "Samples in a step; by default as profiled"},
              {"--memory-gb", &options->memory_gb, "Memory of one device"},
              {"--devices-per-node", &options->devices_per_node, "Devices that share fast links"},
              {"--sequence", &options->sequence, "Tokens in a sample; by default as profiled"},
              {"--device", &options->device,
               "A JSON file with the device's rates, for what was not measured"},
              {"--step", &options->step, "Measure this step instead of a typical one"},
              {"--top", &options->top, "Layouts to list under --json"},
              {"--tp", &options->tp, "Fix the tensor-parallel size"},
              {"--cp", &options->cp, "Fix the context-parallel size"},
              {"--pp", &options->pp, "Fix the number of pipeline stages"},
              {"--dp", &options->dp, "Fix the data-parallel size"},
              {"--ep", &options->ep, "Fix the expert-parallel size"},
              {"--virtual-stages", &options->virtual_stages, "Fix the chunks on each device"},
              {"--micro-batch-size", &options->micro_batch_size, "Fix the samples in a pass"},
              {"--recompute", &options->recompute, "Fix recomputation: none, full, or layers of each chunk"},
              {"--distributed-optimizer",
               &options->distributed_optimizer,
               "Fix the sharing of optimizer state",
               false,
               {"on", "off"}},
              {"--sequence-parallel",
               &options->sequence_parallel,
               "By default on whenever TP is above 1",
               false,
               {"on", "off"}},
              {.names = "--layers-per-stage",
               .target = &options->layers_per_stage,
               .help = "Fix the layers of each stage, or of each chunk, such as 17,11",
               .comma_separated = true},
          },
      .run = [options] { return api::plan(*options); },
  };
}

const Registration kPlan(plan_command);

}  // namespace
}  // namespace npuscope::cli
