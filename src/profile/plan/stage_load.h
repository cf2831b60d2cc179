#pragma once

#include <vector>

#include "profile/plan/work.h"

// What each stage holds.
namespace npuscope::profile::plan {

// How many of each piece a chunk has.
using Chunk = ByPiece<double>;

inline double layers_in(const Chunk& chunk) { return chunk[Piece::dense_layer] + chunk[Piece::expert_layer]; }

std::vector<Chunk> chunks_of(const Transformer& model, const Layout& layout);
std::vector<Parameters> stage_parameters(const Job& job, const Layout& layout,
                                         const std::vector<Chunk>& chunks);

}  // namespace npuscope::profile::plan
