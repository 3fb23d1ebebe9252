#pragma once

#include "core/ir/model.h"

namespace cs {

/// What became of one graph. The marks on nodes, and breakpoints that follow an edit, come from it.
struct EditLog {
  /// By old index: the new one, or kNoNode or kNoTensor if it is gone. A tensor that gave way to
  /// another with the same value maps to that one.
  std::vector<NodeId> nodeMap;
  std::vector<TensorId> tensorMap;
  /// New indices, ascending.
  std::vector<NodeId> added;
  /// The inputs and outputs that went from NCHW to NHWC.
  std::vector<TensorId> relaidPorts{};
};

/// The logs of a model that nothing happened to.
std::vector<EditLog> unchangedLogs(const Model& model);
/// One log for two edits in a row.
std::vector<EditLog> chained(const std::vector<EditLog>& first, const std::vector<EditLog>& second);

/// How often each pass has rewritten, in the order of their first rewrites.
using Firings = std::vector<std::pair<std::string, int64_t>>;

void addFirings(Firings& firings, std::string_view pass, int64_t count);
/// "fuse_gelu ×2, fold_cast".
std::string formatFirings(const Firings& firings);

struct PassResult {
  Model model;
  int64_t rewrites = 0;
  /// By subgraph.
  std::vector<EditLog> logs{};
  /// What the user would not expect: operators that were left, metadata that was dropped.
  std::vector<std::string> notices{};
  /// The pass of the last rewrite, and the name of the operator that it rewrote.
  std::string lastPass{};
  std::string lastOperator{};
  Firings fired{};
};

/// One result for two in a row.
PassResult chained(const PassResult& first, PassResult second);

/// Throws, with the problem, if the edit has made the model invalid, or more so than it was.
void requireStillValid(const Model& before, const Model& after);

/// Once a result's graphs are edited: stores the origins, and drops metadata that went stale.
void refreshMetadata(const Model& original, PassResult& result);

}  // namespace cs
