#include "api/demo_accuracy.h"

#include "api/compare.h"
#include "synth/accuracy_run.h"

namespace npuscope::api {

Answer demo_accuracy(const std::filesystem::path& folder) {
  const synth::AccuracyRun golden = {.layers = 6, .ranks = 2, .dtype = "bfloat16"};
  synth::AccuracyRun target = golden;
  target.is_other_device = true;
  target.fault = "scale";
  target.fault_layer = 3;
  target.fault_rank = 1;

  OutputSet outputs;
  synth::write_accuracy_run(target, folder / "target", outputs);
  synth::write_accuracy_run(golden, folder / "golden", outputs);
  outputs.commit();
  return compare({.runs = {folder / "target", folder / "golden"}, .output = folder});
}

}  // namespace npuscope::api
