#pragma once

#include <array>

#include "profile/plan/job.h"

// What the pieces of a model should cost one rank for one micro-batch, from their sizes alone.
namespace npuscope::profile::plan {

// Mixed precision: weights and activations have 16 bits, optimizer state 32.
inline constexpr double kHalf = 2;
inline constexpr double kFull = 4;

// `output` is the final norm, the output layer and the loss.
enum class Piece : std::uint8_t { dense_layer, expert_layer, embedding, output };
inline constexpr auto kPieces =
    std::to_array({Piece::dense_layer, Piece::expert_layer, Piece::embedding, Piece::output});

template <class T>
struct ByPiece : std::array<T, kPieces.size()> {
  T& operator[](Piece piece) { return this->at(static_cast<std::size_t>(piece)); }
  const T& operator[](Piece piece) const { return this->at(static_cast<std::size_t>(piece)); }
};

// Forward, then backward.
template <class T>
using ByDirection = std::array<T, 2>;

// The time of matmuls, of fused attention, and of all other kernels. Each scales in its own way.
using KernelTimes = std::array<double, 3>;
inline constexpr std::size_t kAttentionTime = 1;

struct Work {
  ByDirection<KernelTimes> times{};
  ByDirection<double> kernels{};
  // What stays allocated from the forward pass until the backward one.
  double kept_bytes = 0;
};

Work work_of(Piece piece, const Job& job, const Layout& layout);

// A rank's parameters. Experts have fewer copies than the rest, so they are counted apart.
struct Parameters {
  double common = 0;
  double expert = 0;
};

Parameters parameters_of(Piece piece, const Job& job, const Layout& layout);
// The parameters whose optimizer state a rank holds.
double optimized_parameters(const Parameters& parameters, const Layout& layout);
// Weights, gradients and optimizer state.
double static_bytes(const Parameters& parameters, const Job& job, const Layout& layout);
// Of each parameter.
double gradient_bytes(const Job& job);
// Clearing and scaling the gradients.
double gradient_ms(const Parameters& parameters, const Job& job);
double optimizer_ms(const Parameters& parameters, const Job& job, const Layout& layout);

// Of a micro-batch on one rank.
double token_count(const Job& job, const Layout& layout);
// The hidden state of those tokens.
double state_bytes(const Job& job, const Layout& layout);

}  // namespace npuscope::profile::plan
