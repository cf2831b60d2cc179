#include "dump/analysis/compare/measure.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

constexpr std::size_t kRowsInATask = 4096;
// An extreme below this share of the other is too uncertain to tell of a factor.
constexpr double kLeastExtreme = 0.2;
// Some CPU kernels sum a float32 norm term by term, which loses this much of it for each element.
constexpr double kNormLossPerElement = 0x1p-32;
constexpr double kLargestNormLoss = 0.02;
constexpr float kInfinite = std::numeric_limits<float>::infinity();

struct FinitePair {
  double target;
  double golden;

  double larger() const { return std::max(std::abs(target), std::abs(golden)); }
  float gain() const { return golden < 0 ? -change(larger()) : change(larger()); }
  // Halving first keeps the difference of two huge values finite.
  float change(double scale) const {
    return scale > 0 ? static_cast<float>(std::clamp((target / 2 - golden / 2) / scale * 2, -2.0, 2.0)) : 0;
  }
};

std::optional<FinitePair> finite_pair(const Number& target, const Number& golden) {
  const auto left = to_real(target);
  const auto right = to_real(golden);
  if (!left || !right || !std::isfinite(*left) || !std::isfinite(*right)) return std::nullopt;
  return FinitePair{*left, *right};
}

float beyond(float change, double slack) {
  return static_cast<float>(change - std::clamp<double>(change, -slack, slack));
}

// Each dtype has a lowest value of its own.
bool are_unlike_masks(const Number& target, const Number& golden) {
  return is_lowest_float(target) && is_lowest_float(golden) && target != golden;
}

// Of a masked tensor only the maximum says anything.
Item unmasked(Item item) {
  item.statistics = {.max = is_lowest_float(item.statistics.max) ? Number(0.0) : item.statistics.max};
  item.details = kNone;
  return item;
}

// A dump spells few dtypes, many times over.
class DTypes {
 public:
  explicit DTypes(const Dump& dump) {
    for (const Item& item : dump.items) {
      if (!dtypes_.contains(item.dtype)) dtypes_[item.dtype] = parse_dtype(dump.strings[item.dtype]);
    }
  }
  DType of(const Item& item) const { return dtypes_.at(item.dtype); }

 private:
  HashMap<StringId, DType> dtypes_;
};

// Below its smallest normal number a float has fewer digits.
double roundoff_at(DType dtype, double rms) {
  dtype = component_dtype(dtype);
  return std::min(1.0, unit_roundoff(dtype) * (rms > 0 ? std::max(1.0, smallest_normal(dtype) / rms) : 1));
}

Shape without_unit_axes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

class Measurer {
 public:
  explicit Measurer(Comparison& comparison)
      : comparison_(comparison),
        target_(comparison.target),
        golden_(comparison.golden),
        target_dtypes_(target_),
        golden_dtypes_(golden_) {}

  void run() {
    read_tensors();
    parallel_ranges(comparison_.rows.size(), kRowsInATask, [&](std::size_t begin, std::size_t end) {
      for (Row& row : std::span(comparison_.rows).subspan(begin, end - begin)) {
        if (row.golden_item != kNone) row.difference = measure(row);
      }
    });
  }

 private:
  bool have_like_shapes(const Item& item, const Item& other) const {
    return target_.strings[item.shape] == golden_.strings[other.shape] ||
           without_unit_axes(target_.shape_of(item)) == without_unit_axes(golden_.shape_of(other));
  }

  void read_tensors() {
    std::vector<const Row*> rows;
    for (Row& row : comparison_.rows) {
      const Item& item = comparison_.item_of(row);
      const Item* const other = comparison_.partner_of(row);
      if (other == nullptr || item.file == StringId::none || other->file == StringId::none) continue;
      if (!have_like_shapes(item, *other)) continue;
      row.tensor_pair = static_cast<std::uint32_t>(rows.size());
      rows.push_back(&row);
    }
    comparison_.tensor_pairs.resize(rows.size());
    Progress progress("comparing tensors", rows.size());
    parallel_for(rows.size(), [&](std::size_t index) {
      comparison_.tensor_pairs[index] = read_pair(*rows[index]);
      progress.advance();
    });
    for (const TensorPair& pair : comparison_.tensor_pairs) {
      if (pair.failure.empty()) continue;
      comparison_.target.losses.add({"unreadable_tensor", 1, "tensor", target_.path.string(), std::nullopt,
                                     pair.failure, "its row, which has only the statistics"});
    }
  }

  TensorPair read_pair(const Row& row) const {
    try {
      const Tensor target = target_.open(target_, comparison_.item_of(row));
      const Tensor golden = golden_.open(golden_, golden_.items[row.golden_item]);
      if (!npuscope::have_like_shapes(target, golden))
        return {.failure = "a file's shape is not the recorded one"};
      TensorPair pair{tensor_distance(target, golden)};
      if (dtype_kind(target.dtype()) == DTypeKind::complex) {
        pair.real_distance = tensor_distance(target.real_part(), golden.real_part());
      }
      return pair;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      return {.failure = error.what()};
    }
  }

  Difference measure(const Row& row) const {
    const Item& item = comparison_.item_of(row);
    const Item& other = golden_.items[row.golden_item];
    if (item.kind != other.kind)
      return {.error = kInfinite, .basis = Basis::value, .mismatch = Mismatch::kind};
    if (item.kind != ItemKind::tensor) return measure_argument(item, other);

    Difference difference = measure_statistics(item, other);
    if (are_unlike_masks(item.statistics.min, other.statistics.min)) {
      difference = measure_statistics(unmasked(item), unmasked(other));
    } else if (row.tensor_pair != kNone && comparison_.tensor_pairs[row.tensor_pair].failure.empty()) {
      use_distance(comparison_.tensor_pairs[row.tensor_pair].distance, difference);
    } else {
      use_sketches(item, other, difference);
    }
    const double rms = difference.norm / std::sqrt(std::max<double>(static_cast<double>(item.elements), 1));
    difference.roundoff = static_cast<float>(
        std::max(roundoff_at(target_dtypes_.of(item), rms), roundoff_at(golden_dtypes_.of(other), rms)));
    use_checksums(item, other, difference);
    if (!have_like_shapes(item, other)) {
      difference.mismatch = Mismatch::shape;
      difference.basis = std::max(difference.basis, Basis::statistics);
    } else if (item.elements == 0) {
      difference.basis = Basis::value;
    }
    if (difference.mismatch != Mismatch::none) difference.error = kInfinite;
    return difference;
  }

  Difference measure_argument(const Item& item, const Item& other) const {
    Difference difference{.basis = Basis::value};
    if (are_unlike_masks(item.statistics.max, other.statistics.max)) return difference;
    if (const auto values = finite_pair(item.statistics.max, other.statistics.max)) {
      difference.norm = difference.peak = values->larger();
      difference.gain = values->change(values->larger());
      difference.error = std::abs(difference.gain);
      const bool is_real = std::holds_alternative<double>(item.statistics.max);
      difference.roundoff = is_real ? static_cast<float>(unit_roundoff(DType::float32)) : 0;
    } else if (item.kind == ItemKind::number) {
      difference.error = non_finite_of(target_, item) == non_finite_of(golden_, other) ? 0 : 1;
    } else {
      const std::string_view text = target_.strings[item.text];
      const std::string_view other_text = golden_.strings[other.text];
      const std::string_view type = target_.strings[item.dtype];
      // Two runs are expected to differ in their devices, and rounding accounts for their dtypes.
      const bool is_equal = text == other_text || type.ends_with(".device") || type.ends_with(".dtype") ||
                            text.starts_with("npu") || other_text.starts_with("npu");
      difference.error = is_equal ? 0 : 1;
    }
    return difference;
  }

  Difference measure_statistics(const Item& item, const Item& other) const {
    const Statistics& own = item.statistics;
    const Statistics& theirs = other.statistics;
    const auto max = finite_pair(own.max, theirs.max);
    const auto min = finite_pair(own.min, theirs.min);
    const auto mean = finite_pair(own.mean, theirs.mean);
    const auto norm = finite_pair(own.norm, theirs.norm);
    Difference difference;
    if (max || min || mean || norm || (to_real(own.max) && to_real(theirs.max)))
      difference.basis = Basis::statistics;
    if (difference.basis != Basis::nothing && non_finite_of(target_, item) != non_finite_of(golden_, other)) {
      difference.mismatch = Mismatch::non_finite;
    }
    const double root_count = std::sqrt(std::max<double>(static_cast<double>(item.elements), 1));
    difference.peak = std::max(max ? max->larger() : 0, min ? min->larger() : 0);
    difference.norm = norm ? norm->larger() : difference.peak * root_count;
    const double slack = std::min(kNormLossPerElement * static_cast<double>(item.elements), kLargestNormLoss);
    if (norm) difference.gain = beyond(norm->change(difference.norm), slack);
    if (norm && max && min && std::min(max->larger(), min->larger()) > kLeastExtreme * difference.peak &&
        max->golden > min->golden) {
      std::tie(difference.least_gain, difference.most_gain) =
          std::minmax({difference.gain, max->gain(), min->gain()});
    }
    if (mean) {
      difference.offset = mean->change(difference.norm / root_count);
      difference.bias = FinitePair{mean->golden, 0}.change(difference.norm / root_count);
    }
    difference.error = std::max({max ? std::abs(max->change(difference.peak)) : 0,
                                 min ? std::abs(min->change(difference.peak)) : 0, std::abs(difference.gain),
                                 std::abs(difference.offset)});
    return difference;
  }

  static void use_distance(const TensorDistance& distance, Difference& difference) {
    const FinitePair norms{distance.target_norm(), distance.golden_norm()};
    if (!std::isfinite(norms.larger())) return;
    difference.basis = Basis::elements;
    difference.mismatch = distance.non_finite_mismatches() > 0 ? Mismatch::non_finite : Mismatch::none;
    difference.norm = norms.larger();
    difference.peak = std::max(difference.peak, distance.max_abs_golden);
    difference.gain = norms.change(difference.norm);
    difference.error = FinitePair{distance.euclidean(), 0}.change(difference.norm);
    difference.offset = std::clamp(difference.offset, -difference.error, difference.error);
  }

  void use_sketches(const Item& item, const Item& other, Difference& difference) const {
    const Details* const own = target_.details_of(item);
    const Details* const theirs = golden_.details_of(other);
    if (own == nullptr || theirs == nullptr || !own->sketch || !theirs->sketch) return;
    double square_sum = 0;
    double square_size = 0;
    for (std::size_t index = 0; index < kSketchSize; ++index) {
      square_sum += std::pow((*own->sketch)[index] - (*theirs->sketch)[index], 2);
      square_size += std::pow((*theirs->sketch)[index], 2);
    }
    if (!std::isfinite(square_sum + square_size)) return;
    // With a mask the norm is infinite, but the sketch still tells the size of the finite part.
    const double scale = std::max(difference.norm, std::sqrt(square_size));
    difference.basis = Basis::sketch;
    difference.error = std::max(difference.error, FinitePair{std::sqrt(square_sum), 0}.change(scale));
  }

  void use_checksums(const Item& item, const Item& other, Difference& difference) const {
    const std::string_view own = target_.strings[item.checksum];
    const std::string_view theirs = golden_.strings[other.checksum];
    const DType dtype = target_dtypes_.of(item);
    // Collectors hash bfloat16 either as it is or widened.
    const bool is_hashed_alike =
        dtype != DType::bfloat16 || (target_.framework == golden_.framework &&
                                     target_.inputs_measured_late == golden_.inputs_measured_late);
    if (own.empty() || own.size() != theirs.size() || dtype != golden_dtypes_.of(other) || !is_hashed_alike)
      return;
    difference.bits_equal = own == theirs;
    difference.basis = std::max(difference.basis, Basis::checksum);
  }

  Comparison& comparison_;
  const Dump& target_;
  const Dump& golden_;
  DTypes target_dtypes_;
  DTypes golden_dtypes_;
};

}  // namespace

void measure_rows(Comparison& comparison) { Measurer(comparison).run(); }

}  // namespace npuscope::dump
