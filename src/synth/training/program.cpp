#include "synth/training/program.h"

#include <span>

#include "base/hash_map.h"
#include "base/interleaving.h"

namespace npuscope::synth {

namespace {

class ProgramWriter {
 public:
  ProgramWriter(const TrainingJob& job, std::int64_t stage)
      : job_(job),
        stage_(stage),
        chunk_layers_(job.layers / (job.pp * job.virtual_stages)),
        program_{std::make_unique<const Transformer>(transformer_of(job, stage))},
        model_(*program_.model) {}

  StageProgram write() {
    const Interleaving order{static_cast<std::uint32_t>(job_.micro_batches),
                             static_cast<std::uint32_t>(job_.virtual_stages),
                             static_cast<std::uint32_t>(job_.pp)};
    if (!job_.is_forward_only) add_part("prologue", model_.prologue);
    order.for_each_pass(static_cast<std::uint32_t>(stage_), [&](bool is_backward, Turn turn) {
      if (!is_backward) add_forward(turn);
      if (is_backward && !job_.is_forward_only) add_backward(turn);
    });
    if (!job_.is_forward_only) {
      add_part("gradient_sync", model_.gradient_sync);
      add_part("optimizer", model_.optimizer);
      add_part("logging", model_.logging);
    }
    return std::move(program_);
  }

 private:
  std::size_t rows() const { return program_.kernels.size(); }

  // Stray kernels fall inside a piece, where the part that they belong to is beyond doubt.
  void add_kernels(std::span<const Kernel> kernels) {
    for (const Kernel& kernel : kernels) {
      const bool has_stray =
          job_.stray_period > 0 && &kernel != kernels.data() && Hash()(rows()) % job_.stray_period == 0;
      if (has_stray) program_.kernels.push_back(&model_.stray);
      program_.kernels.push_back(&kernel);
    }
  }

  Value& close_part(std::string_view name, std::size_t first_row, std::optional<Turn> turn) {
    Value::Array& parts = program_.parts;
    if (name != "pipeline" || parts.empty() || parts.back()["part"].text() != name) {
      parts.emplace_back().set("part", name).set("first_row", first_row);
    }
    if (turn) parts.back().set("micro_batch", turn->micro_batch);
    return parts.back().set("last_row", rows() - 1);
  }

  void add_part(std::string_view name, std::span<const Kernel> kernels,
                std::optional<Turn> turn = std::nullopt) {
    if (kernels.empty()) return;
    const std::size_t first_row = rows();
    add_kernels(kernels);
    close_part(name, first_row, turn);
  }

  void add_transfer(const Kernels& transfers, bool is_backward) {
    add_part("pipeline", {&transfers[is_backward], 1});
  }

  void add_layers(bool is_backward, Turn turn) {
    const std::size_t first_row = rows();
    std::vector<std::size_t> first_rows;
    for (std::int64_t offset = 0; offset < chunk_layers_; ++offset) {
      const std::int64_t index = first_layer(turn) + (is_backward ? chunk_layers_ - 1 - offset : offset);
      const Transformer::Layer& layer = has_experts(job_, index) ? model_.sparse : model_.dense;
      if (is_backward) add_kernels(layer.recomputed);
      first_rows.push_back(rows());
      add_kernels(is_backward ? layer.backward : layer.forward);
    }
    close_part(is_backward ? "backward" : "forward", first_row, turn).set("layer_first_rows", first_rows);
  }

  std::int64_t first_layer(Turn turn) const { return (turn.chunk * job_.pp + stage_) * chunk_layers_; }
  bool is_first(Turn turn) const { return first_layer(turn) == 0; }
  bool is_last(Turn turn) const { return first_layer(turn) + chunk_layers_ == job_.layers; }

  void add_forward(Turn turn) {
    if (!is_first(turn)) add_transfer(model_.receives, false);
    add_part(is_first(turn) ? "embedding" : "rotary_table",
             is_first(turn) ? model_.embedding : model_.rotary_table, turn);
    add_layers(false, turn);
    is_last(turn) ? add_part("loss", model_.loss, turn) : add_transfer(model_.sends, false);
  }

  void add_backward(Turn turn) {
    is_last(turn) ? add_part("loss_backward", model_.loss_backward, turn)
                  : add_transfer(model_.receives, true);
    add_layers(true, turn);
    is_first(turn) ? add_part("embedding_backward", model_.embedding_backward, turn)
                   : add_transfer(model_.sends, true);
  }

  const TrainingJob& job_;
  std::int64_t stage_;
  std::int64_t chunk_layers_;
  StageProgram program_;
  const Transformer& model_;
};

}  // namespace

StageProgram program_of(const TrainingJob& job, std::int64_t stage) {
  return ProgramWriter(job, stage).write();
}

}  // namespace npuscope::synth
