#pragma once

#include "core/analysis/model_facts.h"
#include "core/passes/edit_log.h"

namespace cs {

/// How two versions of a model differ. Lists of operators are ascending.
struct Difference {
  struct Size {
    int64_t operators = 0;
    int64_t macs = 0;
    /// Of constants and results.
    int64_t bytes = 0;
  };

  /// Of the version before.
  std::vector<NodeRef> removed;
  /// Of the version after.
  std::vector<NodeRef> added;
  /// In both, with other options, constants, or results of another name or type.
  std::vector<std::pair<NodeRef, NodeRef>> changed;
  Size before;
  Size after;

  /// "314 → 71 operators, 1.2 M → 1.1 M MACs, 4 MiB → 1 MiB". What stayed is left out.
  std::string text() const;
};

/// `logs` lead from one version to the other.
Difference differenceBetween(const ModelFacts& before, const ModelFacts& after,
                             const std::vector<EditLog>& logs);

}  // namespace cs
