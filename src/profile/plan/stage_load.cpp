#include "profile/plan/stage_load.h"

namespace npuscope::profile::plan {

std::vector<Chunk> chunks_of(const Transformer& model, const Layout& layout) {
  std::vector<Chunk> chunks(layout.chunk_layers.size());
  std::size_t layer = 0;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    std::uint32_t sparse = 0;
    for (std::uint32_t count = 0; count < layout.chunk_layers[chunk]; ++count)
      sparse += model.has_experts[layer++];
    chunks[chunk][Piece::expert_layer] = sparse;
    chunks[chunk][Piece::dense_layer] = layout.chunk_layers[chunk] - sparse;
  }
  chunks.front()[Piece::embedding] = chunks.back()[Piece::output] = 1;
  return chunks;
}

std::vector<Parameters> stage_parameters(const Job& job, const Layout& layout,
                                         const std::vector<Chunk>& chunks) {
  std::vector<Parameters> stages(layout.pp);
  for (const Piece piece : kPieces) {
    const Parameters each = parameters_of(piece, job, layout);
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      stages[chunk % layout.pp].common += chunks[chunk][piece] * each.common;
      stages[chunk % layout.pp].expert += chunks[chunk][piece] * each.expert;
    }
  }
  return stages;
}

}  // namespace npuscope::profile::plan
