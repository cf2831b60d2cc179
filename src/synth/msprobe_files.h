#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/output.h"

namespace npuscope::synth {

struct Matrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<float> values;
};

float round_to_bfloat16(float value);

// Writes the dump of one rank in one step, laid out as msprobe does. Tensors are saved as float32 .npy.
class MsprobeFiles {
 public:
  struct Settings {
    std::string dtype;
    std::string level;
    bool saves_tensors = false;
  };
  struct Call {
    // "Functional.linear", or "Module.layers.0.Block" with `is_module`.
    std::string op;
    bool is_module = false;
    std::vector<const Matrix*> inputs;
    std::map<std::string, double> keywords;
    const Matrix* output = nullptr;
    // The entry of the module around it.
    std::string parent;
    // "line 12, in forward, \n y = f(x)", escaped for JSON.
    std::string source;
  };

  MsprobeFiles(std::filesystem::path folder, Settings settings, OutputSet& outputs);

  // Returns the entry's name.
  std::string add(const Call& call);
  void finish();

 private:
  void add_tensor(const Matrix& matrix, const std::string& name, bool is_first);

  std::filesystem::path folder_;
  Settings settings_;
  OutputSet& outputs_;
  std::map<std::string, int> calls_;
  std::string entries_;
  std::string parents_;
  std::map<std::string, std::string> names_by_source_;
};

}  // namespace npuscope::synth
