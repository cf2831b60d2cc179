#include "dump/analysis/watch_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::dump {

namespace {

// In the order of the enumerations.
constexpr auto kQuantityNames = std::to_array<std::string_view>(
    {"nan_count", "inf_count", "non_finite_count", "max", "min", "max_min", "mean", "abs_mean", "sd",
     "zero_percentage", "range_percentage", "abs_mean_update_ratio", "changed_count"});
constexpr auto kComparisonNames = std::to_array<std::string_view>({"gt", "lt", "ge", "le"});
constexpr auto kComparisonSigns = std::to_array<std::string_view>({">", "<", ">=", "<="});

// A condition with this parameter is named after its one threshold.
constexpr std::string_view kSoleParameter = "param";
constexpr std::string_view kRangeStart = "range_start_inclusive";
constexpr std::string_view kRangeEnd = "range_end_inclusive";

struct Condition {
  // The first is its own. One that starts with a category's name watches only that category.
  std::string_view names;
  std::string_view parameters;
  // Applies unless a threshold is given.
  std::string_view default_threshold;
  double default_limit = 0;
};

// By the vendor's number.
constexpr auto kConditions = std::to_array<Condition>({
    {"has_nan nan", "", "nan_count_gt"},
    {"has_inf inf", "", "inf_count_gt"},
    {"operator_overflow overflow"},
    {"max_gt", kSoleParameter},
    {"max_lt", kSoleParameter},
    {"min_gt", kSoleParameter},
    {"min_lt", kSoleParameter},
    {"max_min_gt", kSoleParameter},
    {"max_min_lt", kSoleParameter},
    {"mean_gt", kSoleParameter},
    {"mean_lt", kSoleParameter},
    {"sd_gt", kSoleParameter},
    {"sd_lt", kSoleParameter},
    {"tensor_overflow weight_overflow gradient_exploding", "", "non_finite_count_gt"},
    {"tensor_initialization weight_initialization", "zero_percentage_ge max_gt min_lt", "zero_percentage_ge",
     100},
    {"tensor_too_large weight_too_large gradient_too_large", "abs_mean_gt max_gt min_gt mean_gt"},
    {"tensor_too_small weight_too_small gradient_vanishing", "abs_mean_lt max_lt min_lt mean_lt"},
    {"tensor_all_zero", "zero_percentage_ge", "zero_percentage_ge", 100},
    {"tensor_change_above_threshold weight_change_too_large", "abs_mean_update_ratio_gt epsilon",
     "abs_mean_update_ratio_gt", 0.1},
    {"tensor_change_below_threshold weight_change_too_small", "abs_mean_update_ratio_lt epsilon",
     "abs_mean_update_ratio_lt", 1e-4},
    {"tensor_unchanged weight_not_changed", "rtol atol equal_nan", "changed_count_le"},
    {"tensor_range activation_range",
     "range_start_inclusive range_end_inclusive range_percentage_lt range_percentage_gt max_min_lt "
     "max_min_gt"},
});

// Lets the vendor's class names, such as TensorTooLargeCondition, stand for the ids.
std::string folded(std::string_view name) {
  std::string plain = to_lower(trim(name));
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-'; });
  return plain.substr(0, plain.rfind("condition"));
}

WatchRule rule_named(std::string_view id) {
  const auto number = parse_number<std::size_t>(trim(id));
  std::vector<std::string_view> all_names;
  for (std::size_t index = 0; index < kConditions.size(); ++index) {
    for (const std::string_view name : split(kConditions[index].names, ' ')) {
      all_names.push_back(name);
      if (number != index && folded(name) != folded(id)) continue;
      WatchRule rule{.name = std::string(name), .condition = static_cast<int>(index)};
      const auto category = std::ranges::find(kCategoryNames, name.substr(0, name.find('_')));
      if (category != kCategoryNames.end())
        rule.category = static_cast<Category>(category - kCategoryNames.begin());
      return rule;
    }
  }
  throw usage_error(fmt::format("there is no rule '{}'; give a number from 0 to {}, or one of: {}", id,
                                kConditions.size() - 1, fmt::join(all_names, ", ")));
}

std::optional<Threshold> threshold_named(std::string_view name, double limit) {
  const std::size_t cut = name.rfind('_');
  const auto quantity = std::ranges::find(kQuantityNames, name.substr(0, cut));
  const auto comparison = std::ranges::find(kComparisonNames, name.substr(cut + 1));
  if (quantity == kQuantityNames.end() || comparison == kComparisonNames.end()) return std::nullopt;
  return Threshold{static_cast<Quantity>(quantity - kQuantityNames.begin()),
                   static_cast<Comparison>(comparison - kComparisonNames.begin()), limit};
}

double parse_value(std::string_view parameter, std::string_view text) {
  std::string word = to_lower(trim(text));
  if (parameter == "equal_nan" && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  if (word.starts_with('+')) word.erase(0, 1);
  const auto value = parse_number<double>(word);
  if (!value || std::isnan(*value))
    throw usage_error(fmt::format("{} needs a number, not '{}'", parameter, text));
  const auto require = [&](bool is_allowed, std::string_view allowed) {
    if (!is_allowed) throw usage_error(fmt::format("{} must be {}, not {}", parameter, allowed, *value));
  };
  if (contains(parameter, "percentage")) require(*value >= 0 && *value <= 100, "from 0 to 100");
  if (parameter == "max_min_lt") require(*value > 0, "above 0");
  if (parameter.starts_with("abs_mean") || parameter.ends_with("tol") || parameter == "max_min_gt" ||
      parameter == "epsilon") {
    require(*value >= 0, "0 or more");
  }
  return *value;
}

using Settings = std::map<std::string, double, std::less<>>;

Settings parse_settings(std::string_view text, const WatchRule& rule,
                        const std::vector<std::string_view>& allowed) {
  Settings settings;
  for (const std::string_view setting : split(text, ',')) {
    if (trim(setting).empty()) continue;
    const std::size_t equals = setting.find('=');
    const std::string name = to_lower(trim(setting.substr(0, equals)));
    if (equals == std::string_view::npos || std::ranges::find(allowed, name) == allowed.end()) {
      throw usage_error(allowed.empty() ? fmt::format("rule {} takes no parameters", rule.name)
                                        : fmt::format("rule {} cannot take '{}'; it takes {}=VALUE",
                                                      rule.name, setting, fmt::join(allowed, "=VALUE, ")));
    }
    if (!settings.emplace(name, parse_value(name, setting.substr(equals + 1))).second) {
      throw usage_error(fmt::format("rule {} is given {} twice", rule.name, name));
    }
  }
  return settings;
}

ValueRange range_of(const Settings& settings) {
  const auto start = settings.find(kRangeStart);
  const auto end = settings.find(kRangeEnd);
  if (start == settings.end() || end == settings.end() || start->second > end->second) {
    throw usage_error(
        fmt::format("a range percentage needs {} and {}, in ascending order; -inf and inf are allowed",
                    kRangeStart, kRangeEnd));
  }
  return {start->second, end->second};
}

WatchRule saturation_rule(std::vector<std::string> types, ValueRange range, Comparison comparison,
                          double percentage) {
  WatchRule rule = rule_named("activation_range");
  rule.operator_types = std::move(types);
  rule.thresholds = {{Quantity::range_percentage, comparison, percentage}};
  rule.range = range;
  return rule;
}

}  // namespace

bool Threshold::holds_for(double value) const {
  return std::array{value > limit, value < limit, value >= limit,
                    value <= limit}[static_cast<std::size_t>(comparison)];
}

std::string Threshold::name() const {
  return fmt::format("{}_{}", kQuantityNames[static_cast<std::size_t>(quantity)],
                     kComparisonNames[static_cast<std::size_t>(comparison)]);
}

std::string Threshold::text(std::string_view value) const {
  return fmt::format("{}{}{} {} {:g}", kQuantityNames[static_cast<std::size_t>(quantity)],
                     value.empty() ? "" : " ", value, kComparisonSigns[static_cast<std::size_t>(comparison)],
                     limit);
}

bool WatchRule::uses(Quantity quantity) const {
  return std::ranges::find(thresholds, quantity, &Threshold::quantity) != thresholds.end();
}

std::string WatchRule::text() const {
  if (condition == kOperatorOverflow) return "the device reports an overflow";
  if (uses(Quantity::changed_count))
    return fmt::format("within rtol {:g}, atol {:g}", closeness.rtol, closeness.atol);
  std::vector<std::string> parts;
  for (const Threshold& threshold : thresholds) {
    parts.push_back(threshold.text());
    if (threshold.quantity == Quantity::range_percentage) {
      parts.back() += fmt::format(" in [{:.8g}, {:.8g}]", range.low, range.high);
    }
  }
  return fmt::format("{}{}{}", fmt::join(operator_types, ", "), operator_types.empty() ? "" : ": ",
                     fmt::join(parts, " or "));
}

WatchRule parse_watch_rule(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  WatchRule rule = rule_named(text.substr(0, colon));
  const Condition& condition = kConditions[rule.condition];
  const std::vector<std::string_view> parameters = split(condition.parameters, ' ');
  const Settings settings = parse_settings(text.substr(std::min(colon + 1, text.size())), rule, parameters);
  for (const std::string_view name : parameters) {
    const auto setting = settings.find(name);
    if (setting == settings.end()) continue;
    const double value = setting->second;
    if (const auto threshold = threshold_named(name == kSoleParameter ? rule.name : name, value)) {
      rule.thresholds.push_back(*threshold);
    }
    if (name == "epsilon") rule.epsilon = value;
    if (name == "rtol") rule.closeness.rtol = value;
    if (name == "atol") rule.closeness.atol = value;
    if (name == "equal_nan") rule.equal_nan = value != 0;
  }
  if (rule.thresholds.empty() && rule.condition != kOperatorOverflow) {
    const auto fallback = threshold_named(condition.default_threshold, condition.default_limit);
    if (!fallback) {
      throw usage_error(fmt::format("rule {0} needs a threshold, as in {0}:{1}=1; its parameters are {2}",
                                    rule.name, parameters.back(), fmt::join(parameters, ", ")));
    }
    rule.thresholds = {*fallback};
  }
  if (rule.uses(Quantity::range_percentage)) rule.range = range_of(settings);
  return rule;
}

std::vector<WatchRule> recommended_rules() {
  std::vector<WatchRule> rules;
  for (const std::string_view text :
       {"tensor_overflow", "operator_overflow", "tensor_all_zero", "weight_initialization",
        "weight_change_too_large:abs_mean_update_ratio_gt=1", "gradient_vanishing:abs_mean_lt=1e-9"}) {
    rules.push_back(parse_watch_rule(text));
    rules.back().skips_arguments = text == "tensor_all_zero";
  }
  // Beyond these arguments, float32 can hardly tell the functions from their limits.
  constexpr double kTanhSaturation = 8.8;
  constexpr double kSigmoidSaturation = 16.2;
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  rules.push_back(saturation_rule({"tanh"}, {std::tanh(-kTanhSaturation), std::tanh(kTanhSaturation)},
                                  Comparison::lt, 0.1));
  rules.push_back(saturation_rule({"sigmoid"}, {sigmoid(-kSigmoidSaturation), sigmoid(kSigmoidSaturation)},
                                  Comparison::lt, 0.1));
  rules.push_back(saturation_rule({"relu", "reluv2"}, {-1, 0}, Comparison::gt, 99.9));
  return rules;
}

}  // namespace npuscope::dump
