// The pipeline options that a C++ caller sets by value, and not as text.

#ifndef HLO_PASSES_PIPELINES_SETTINGS_H
#define HLO_PASSES_PIPELINES_SETTINGS_H

#include <string>
#include <vector>

namespace mlir::hlo {
/// Each field is the option of that name. A pipeline ignores those it lacks.
struct PipelineSettings {
  std::string compileFrom;
  bool fastPaths = true;
  std::string triple, cpu, features;
  std::vector<std::string> chips;
  bool debugInfo = false;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_SETTINGS_H
