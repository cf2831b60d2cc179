#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "synth/training/job.h"

namespace npuscope::cli {

namespace {

struct TrainingOptions {
  std::filesystem::path folder;
  synth::TrainingJob job;
  bool hides_steps = false;
};

Answer write_training(TrainingOptions options) {
  options.job.marks_steps = !options.hides_steps;
  OutputSet outputs;
  Answer answer{.facts = synth::write_training_job(options.job, options.folder, outputs)};
  outputs.commit();
  answer.say(fmt::format("Wrote {} to {}", counted(options.job.ranks(), "rank"), options.folder.string()));
  return answer;
}

Command training_command() {
  const auto options = std::make_shared<TrainingOptions>();
  synth::TrainingJob& job = options->job;
  return {
      .name = "training",
      .summary = "Write the profiles of a made-up transformer job",
      .example = "npuscope-synth training out/ --layers 8 --pp 2 --dp 4 --slow-rank 5",
      .options =
          {
              {"DIR", &options->folder, "Gets a folder for each rank", true},
              {"--layers", &job.layers, "Of the whole model"},
              {"--hidden", &job.hidden, "The model's width"},
              {"--ffn", &job.ffn, "The width of an MLP or an expert"},
              {"--heads", &job.heads, "Attention heads"},
              {"--kv-heads", &job.kv_heads, "Key and value heads"},
              {"--vocabulary", &job.vocabulary, "Words"},
              {"--sequence", &job.sequence, "Tokens in a sample"},
              {"--micro-batch-size", &job.micro_batch_size, "Samples in a pass"},
              {"--norm", &job.norm, "The kind of norm", false, {"rms", "layer", "unfused", "add"}},
              {"--norms", &job.norms, "Norms in a layer: 1, 2, 3, 4 or 6"},
              {"--attention",
               &job.attention,
               "The kind of attention",
               false,
               {"fused", "unfused", "unnamed"}},
              {"--experts", &job.experts, "Experts in a layer"},
              {"--dense-layers", &job.dense_layers, "Layers before the first with experts"},
              {"--expert-period", &job.expert_period, "One layer in so many has experts"},
              {"--tp", &job.tp, "Tensor-parallel ranks"},
              {"--pp", &job.pp, "Pipeline stages"},
              {"--dp", &job.dp, "Data-parallel ranks"},
              {"--virtual-stages", &job.virtual_stages, "Chunks on each stage"},
              {"--micro-batches", &job.micro_batches, "In a step"},
              {"--recompute",
               &job.recompute,
               "What the backward pass runs again",
               false,
               {"none", "selective", "full"}},
              {"--forward-only", &job.is_forward_only, "No backward pass and no optimizer"},
              {"--steps", &job.steps, "Steps"},
              {"--level", &job.level, "0 records no types, shapes or streams"},
              {"--no-step-marks", &options->hides_steps, "Leave out the steps' ids"},
              {"--memory", &job.records_memory, "Write the memory files"},
              {"--no-kernels", &job.omits_kernels, "Leave out kernel_details.csv"},
              {"--stray-period", &job.stray_period, "A kernel of another stream, once in so many rows"},
              {"--host-gap-us", &job.host_gap_us, "Idle time before each kernel"},
              {"--slowdown", &job.slowdown, "The factor of the next three faults"},
              {"--slow-rank", &job.slow_rank, "This rank computes slowly"},
              {"--slow-link", &job.slow_link, "This rank sends slowly"},
              {"--slow-type", &job.slow_type, "This type of kernel is slow"},
              {"--ai-cpu-type", &job.ai_cpu_type, "This type of kernel runs on the AI CPU"},
          },
      .run = [options] { return write_training(*options); },
  };
}

const Registration kTraining(training_command);

}  // namespace
}  // namespace npuscope::cli
