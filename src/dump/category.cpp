#include "dump/category.h"

#include <strings.h>

#include <algorithm>

namespace npuscope::dump {

namespace {

using namespace std::string_view_literals;

constexpr std::array kActivations = {"ELU"sv,     "FastGeLU"sv,  "GeLU"sv,       "HSigmoid"sv,
                                     "HSwish"sv,  "LeakyReLU"sv, "LogSigmoid"sv, "LogSoftmax"sv,
                                     "PReLU"sv,   "ReLU"sv,      "ReLU6"sv,      "ReLUV2"sv,
                                     "Sigmoid"sv, "SiLU"sv,      "Softmax"sv,    "Tanh"sv};
constexpr std::array kWeightEndings = {"weight"sv, "bias"sv, "gamma"sv, "beta"sv, "embedding_table"sv};
// An optimiser names its state after the weight, behind one of these.
constexpr std::array kOptimiserStates = {"moments"sv, "moment"sv,      "moment1"sv,     "moment2"sv,
                                         "adam_m"sv,  "adam_v"sv,      "lamb_m"sv,      "lamb_v"sv,
                                         "accum"sv,   "vhat"sv,        "mean_square"sv, "mean_grad"sv,
                                         "exp_avg"sv, "max_exp_avg"sv, "accu_grads"sv};

bool same_letters(std::string_view left, std::string_view right) {
  return left.size() == right.size() && ::strncasecmp(&left.front(), &right.front(), left.size()) == 0;
}

bool is_separator(char character) { return character == '.' || character == '_' || character == '/'; }

bool starts_with_word(std::string_view name, std::string_view word) {
  return name.size() > word.size() && is_separator(name[word.size()]) &&
         same_letters(name.substr(0, word.size()), word);
}

bool ends_with_word(std::string_view name, std::string_view word) {
  if (name.size() < word.size()) return false;
  const std::size_t start = name.size() - word.size();
  return (start == 0 || is_separator(name[start - 1])) && same_letters(name.substr(start), word);
}

}  // namespace

Category operator_category(std::string_view full_name, std::string_view type) {
  if (starts_with_word(full_name, "Gradients")) return Category::gradient;
  const auto is_type = [&](std::string_view activation) { return same_letters(type, activation); };
  return std::ranges::any_of(kActivations, is_type) ? Category::activation : Category::other;
}

Category parameter_category(std::string_view name) {
  const auto ends = [&](std::string_view word) { return ends_with_word(name, word); };
  const auto starts = [&](std::string_view word) { return starts_with_word(name, word); };
  const bool is_weight =
      std::ranges::any_of(kWeightEndings, ends) && std::ranges::none_of(kOptimiserStates, starts);
  return is_weight ? Category::weight : Category::other;
}

}  // namespace npuscope::dump
