#include "dump/analysis/compare/verdict.h"

#include <fmt/format.h>

#include <cmath>

namespace npuscope::dump {

namespace {

std::string describe(const Comparison& comparison, const Row& row) {
  const Difference& difference = row.difference;
  if (difference.mismatch == Mismatch::kind) return "is another kind of value";
  if (difference.mismatch == Mismatch::shape) return "has another shape";
  if (difference.mismatch == Mismatch::non_finite) return "differs in its NaNs or infinities";
  if (comparison.item_of(row).kind != ItemKind::tensor) return "has another value";
  if (difference.error == 0) return "has another checksum";
  return fmt::format("is off by {:.2g}", difference.error);
}

}  // namespace

Result result_of(const Row& row) {
  switch (row.reason) {
    case Reason::agrees:
      return Result::pass;
    case Reason::unmatched:
    case Reason::nothing_recorded:
    case Reason::unreadable:
    case Reason::uninitialised:
      return Result::not_compared;
    case Reason::cause:
    case Reason::unexplained:
      return Result::error;
    default:
      return Result::warning;
  }
}

std::string message_of(const Comparison& comparison, const Row& row) {
  switch (row.reason) {
    case Reason::agrees:
      return differ_in_dtype(comparison, row)
                 ? "the dtypes differ; it agrees within the rounding of the coarser"
                 : "";
    case Reason::unmatched:
      return row.golden_entry == kNone ? "the golden run has no such call"
                                       : "golden's call has no such value";
    case Reason::nothing_recorded:
      return "the two dumps record nothing of it that can be compared";
    case Reason::unreadable:
      return "a tensor file is missing or damaged: " + comparison.tensor_pairs[row.tensor_pair].failure;
    case Reason::uninitialised:
      return "it holds memory that is not yet written";
    case Reason::bits_differ:
      return "the checksums differ";
    case Reason::gradient_flag_differs:
      return "only one side requires a gradient";
    case Reason::shape_differs:
      return "the shapes differ";
    case Reason::harmless:
      return fmt::format("it {}, but the call's outputs do not show that", describe(comparison, row));
    case Reason::may_flip:
      return fmt::format("it {}, which rounding can cause where a sign or an order decides",
                         describe(comparison, row));
    case Reason::inherited:
      return fmt::format("it {}, as follows from an earlier difference", describe(comparison, row));
    case Reason::cause:
      return fmt::format("it {} when it reaches the call, and the outputs show that",
                         describe(comparison, row));
    case Reason::unexplained:
      return fmt::format("it {}, which the errors so far and rounding do not explain",
                         describe(comparison, row));
  }
  return {};
}

bool differ_in_dtype(const Comparison& comparison, const Row& row) {
  const Item& item = comparison.item_of(row);
  const Item* const other = comparison.partner_of(row);
  if (other == nullptr || item.kind != ItemKind::tensor || other->kind != ItemKind::tensor) return false;
  const std::string_view own = comparison.target.strings[item.dtype];
  const std::string_view theirs = comparison.golden.strings[other->dtype];
  return own != theirs && parse_dtype(own) != parse_dtype(theirs);
}

}  // namespace npuscope::dump
