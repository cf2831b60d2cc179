#include "tensor/pieces.h"

#include <condition_variable>
#include <mutex>
#include <numeric>

#include "base/progress.h"

namespace npuscope {

namespace {

constexpr std::int64_t kPieceElements = std::int64_t{1} << 20;
// Elements that lie far apart bring in a page or more each, so their reach is limited too.
constexpr std::size_t kPieceExtent = std::size_t{32} << 20;
constexpr std::int64_t kFewElements = 64;

// Enough for some thirty threads, which is about what memory can feed.
constexpr std::size_t kResidentBudget = std::size_t{256} << 20;
// A piece below this is not worth a lock and a system call.
constexpr std::size_t kNegligibleExtent = std::size_t{256} << 10;

struct Budget {
  std::mutex mutex;
  std::condition_variable freed;
  std::size_t left = kResidentBudget;
};

Budget& budget() {
  static Budget shared;
  return shared;
}

bool is_small(const Tensor& tensor) {
  return tensor.count() <= kFewElements ||
         (tensor.count() <= kPieceElements && tensor.extent() <= kPieceExtent);
}

std::size_t farthest_reaching_axis(const Piece& piece) {
  std::size_t farthest = 0;
  // The size decides among axes that only repeat elements.
  std::pair<std::int64_t, std::int64_t> record;
  for (const Tensor& tensor : piece) {
    for (std::size_t index = 0; index < tensor.axes().size(); ++index) {
      const Axis& axis = tensor.axes()[index];
      const std::pair reach(axis.offset(axis.size - 1) - axis.offset(0), axis.size);
      if (reach > record) std::tie(record, farthest) = std::tie(reach, index);
    }
  }
  return farthest;
}

void halve(Piece piece, std::vector<Piece>& pieces) {
  if (std::ranges::all_of(piece, is_small)) {
    pieces.push_back(std::move(piece));
    return;
  }
  const std::size_t axis = farthest_reaching_axis(piece);
  const std::int64_t size = piece.front().axes()[axis].size;
  Piece second;
  for (Tensor& tensor : piece) {
    second.push_back(tensor.narrowed(axis, size / 2, size - size / 2));
    tensor = tensor.narrowed(axis, 0, size / 2);
  }
  halve(std::move(piece), pieces);
  halve(std::move(second), pieces);
}

// Orders the axes as the first tensor stores them, which makes a transposed tensor row-major.
void follow_storage(Piece& piece) {
  const std::vector<Axis> axes = piece.front().axes();
  std::vector<std::size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto step = [&](std::size_t axis) {
    return axes[axis].stride == 0 ? std::numeric_limits<std::int64_t>::max() : axes[axis].stride;
  };
  std::ranges::stable_sort(order, std::greater(), step);
  for (Tensor& tensor : piece) tensor = tensor.permuted(order);
}

}  // namespace

std::vector<Piece> cut_into_pieces(Piece whole) {
  const auto is_row_major = [&] { return std::ranges::all_of(whole, &Tensor::is_row_major); };
  if (!is_row_major()) {
    for (Tensor& tensor : whole) tensor = tensor.squeezed();
    follow_storage(whole);
  }
  if (is_row_major()) {
    for (Tensor& tensor : whole) tensor = tensor.flattened();
  }
  std::vector<Piece> pieces;
  halve(std::move(whole), pieces);
  return pieces;
}

ResidentPiece::ResidentPiece(const Piece& piece) : piece_(piece) {
  for (const Tensor& tensor : piece) {
    if (tensor.extent() > kNegligibleExtent)
      bytes_ += std::min(tensor.extent(), kPieceExtent) + 2 * kHugePageSize;
  }
  if (bytes_ == 0) return;
  std::unique_lock lock(budget().mutex);
  budget().freed.wait(lock, [&] { return budget().left >= bytes_; });
  budget().left -= bytes_;
}

ResidentPiece::~ResidentPiece() {
  if (bytes_ == 0) return;
  for (const Tensor& tensor : piece_) tensor.release();
  const std::lock_guard lock(budget().mutex);
  budget().left += bytes_;
  budget().freed.notify_all();
}

void for_row_major_parts(const Tensor& tensor, const std::function<void(std::string_view)>& visit) {
  if (is_small(tensor)) {
    throw_if_interrupted();
    std::string scratch;
    visit(tensor.elements(0, tensor.count(), scratch));
    return tensor.release();
  }
  const auto& axes = tensor.axes();
  const auto outermost = std::ranges::find_if(axes, [](const Axis& axis) { return axis.size > 1; });
  const std::size_t axis = outermost - axes.begin();
  const std::int64_t size = outermost->size;
  for_row_major_parts(tensor.narrowed(axis, 0, size / 2), visit);
  for_row_major_parts(tensor.narrowed(axis, size / 2, size - size / 2), visit);
}

}  // namespace npuscope
