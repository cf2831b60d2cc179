#include "synth/training/job.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "base/polynomial_hash.h"
#include "io/json_writer.h"
#include "synth/training/rank_files.h"

namespace npuscope::synth {

namespace {

void check(const TrainingJob& job) {
  if (std::min({job.layers, job.hidden, job.ffn, job.heads, job.kv_heads, job.vocabulary, job.sequence,
                job.micro_batch_size, job.norms, job.expert_period, job.tp, job.pp, job.dp,
                job.virtual_stages, job.micro_batches, job.steps}) < 1) {
    throw usage_error("sizes and counts must be at least 1");
  }
  if (job.layers % (job.pp * job.virtual_stages) != 0) throw usage_error("the stages must divide the layers");
  if (job.hidden % job.heads != 0) throw usage_error("the heads must divide the hidden size");
  if (job.heads % job.tp != 0 || job.kv_heads % job.tp != 0) throw usage_error("--tp must divide the heads");
  if (job.virtual_stages > 1 && (job.pp == 1 || job.micro_batches % job.pp != 0)) {
    throw usage_error("virtual stages need a pipeline whose length divides the micro-batches");
  }
}

std::array<RankGroup, 3> groups_of(const TrainingJob& job, std::int64_t rank) {
  std::array<RankGroup, 3> groups{{{"tp"}, {"dp"}, {"pp"}}};
  for (std::int64_t role = 0; role < std::ssize(groups); ++role) {
    RankGroup& group = groups[role];
    group.ranks = group_of(job, rank, static_cast<GroupRole>(role));
    group.id = fmt::format("group_name_{}", role * job.ranks() + group.ranks.front());
    group.hash = polynomial_hash(group.id);
  }
  return groups;
}

Value metadata_of(const RankRun& rank) {
  const TrainingJob& job = rank.job;
  Value groups;
  for (const RankGroup& group : rank.groups) {
    groups.set(group.id,
               Value::Object{{"group_name", group.role},
                             {"group_rank", std::ranges::find(group.ranks, rank.rank) - group.ranks.begin()},
                             {"global_ranks", group.ranks}});
  }
  const Value::Object sizes{{"tensor_model_parallel_size", job.tp},
                            {"pipeline_model_parallel_size", job.pp},
                            {"data_parallel_size", job.dp},
                            {"context_parallel_size", 1},
                            {"expert_model_parallel_size", 1},
                            {"sequence_parallel", false},
                            {"rank", rank.rank},
                            {"world_size", job.ranks()}};
  return Value::Object{{"distributed_args", sizes}, {"parallel_group_info", groups}};
}

Value info_of(const RankRun& rank) {
  const Value::Object common{{"record_shapes", rank.job.level > 0},
                             {"profile_memory", rank.job.records_memory}};
  const Value::Object experimental{{"_profiler_level", fmt::format("Level{}", rank.job.level)},
                                   {"_export_type", "text"}};
  return Value::Object{
      {"config", Value::Object{{"common_config", common}, {"experimental_config", experimental}}},
      {"rank_id", rank.rank}};
}

void write_rank(const RankRun& rank, const std::filesystem::path& folder, OutputSet& outputs) {
  write_file(outputs, folder / fmt::format("profiler_info_{}.json", rank.rank), to_json(info_of(rank)));
  write_file(outputs, folder / "profiler_metadata.json", to_json(metadata_of(rank)));
  const auto write = [&](std::string_view name, void (*writer)(const RankRun&, const Sink&)) {
    OutputFile file(outputs, folder / "ASCEND_PROFILER_OUTPUT" / name);
    writer(rank, [&](std::string_view bytes) { file.write(bytes); });
    file.close();
  };
  if (!rank.job.omits_kernels) write("kernel_details.csv", write_kernel_details);
  write("step_trace_time.csv", write_step_times);
  if (rank.job.records_memory) {
    write("operator_memory.csv", write_operator_memory);
    write("memory_record.csv", write_memory_record);
  }
  if (rank.job.level > 0 && rank.job.ranks() > 1) {
    write("communication.json", write_communication);
    write("communication_matrix.json", write_communication_matrix);
  }
}

}  // namespace

Value write_training_job(const TrainingJob& job, const std::filesystem::path& folder, OutputSet& outputs) {
  check(job);
  std::vector<StageProgram> stages;
  Value::Array truths;
  for (std::int64_t stage = 0; stage < job.pp; ++stage) {
    const StageProgram& program = stages.emplace_back(program_of(job, stage));
    truths.emplace_back(Value::Object{{"step_rows", program.kernels.size()},
                                      {"parameters", program.model->parameters},
                                      {"parts", program.parts}});
  }
  const std::vector<std::vector<KernelRun>> runs = run_job(job, stages);
  parallel_for(runs.size(), [&](std::size_t index) {
    const auto rank = static_cast<std::int64_t>(index);
    write_rank({job, rank, stages[job.stage_of(rank)], runs[index], groups_of(job, rank)},
               folder / fmt::format("rank{}_ascend_pt", rank), outputs);
  });
  return Value::Object{{"ranks", job.ranks()}, {"stages", std::move(truths)}};
}

}  // namespace npuscope::synth
