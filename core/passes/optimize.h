#pragma once

#include "core/passes/driver.h"

namespace cs {

class RuleSet;

/// What one `optimize` command asks for.
struct OptimizeRequest {
  Passes passes{};
  bool isO1 = false;
  /// Afterwards, every pass that keeps values and output names, wherever it does not make the model
  /// bigger.
  bool simplifies = false;
  /// Leaves out all that circle2circle does unasked, as a request for nothing but `simplifies` or a
  /// user's rules does.
  bool isBare = false;
  bool keepsTconvActivations = false;
  /// Last of all, what `fitToMicro` does. Asked for alone, it too is bare.
  bool fitsMicro = false;
  PassSettings settings{};
  /// What those of `passes` that are a user's rules belong to.
  std::shared_ptr<const RuleSet> rules{};

  /// The options that ask for it. None if it is for chosen operators only, or for rules that are
  /// in no file.
  std::vector<std::string> flags() const;
};

PassResult optimize(const Model& model, const OptimizeRequest& request,
                    const std::stop_token& stop = {});
inline PassResult simplify(const Model& model, const std::stop_token& stop = {}) {
  return optimize(model, {.simplifies = true}, stop);
}

/// Shell commands that make `output` from `input`, with one `optimize` for each list of flags.
std::string optimizeCommandLine(const std::vector<std::vector<std::string>>& steps,
                                const std::string& input, const std::string& output);

}  // namespace cs
