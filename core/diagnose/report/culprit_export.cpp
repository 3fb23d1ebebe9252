#include "core/diagnose/report/culprit_export.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/ir/convert.h"
#include "core/passes/extraction.h"
#include "core/passes/save_plan.h"

namespace cs {

std::vector<std::string> cutFiles(const std::string& path) {
  return {path, std::filesystem::path(path).replace_extension(".inputs.npz")};
}

std::vector<std::string> culpritFiles(const std::string& path) {
  std::vector<std::string> files = cutFiles(path);
  files.push_back(std::filesystem::path(path).replace_extension(".expected.npz"));
  return files;
}

SavedCulprit saveCulprit(const Comparison& comparison, const std::string& path) {
  require(comparison.culprit.has_value(), "{}: there is no culprit to write", path);
  const Graph& graph = comparison.comparedGraph();
  const RecordValues& record = comparison.worstRecord;
  const size_t row = *comparison.culpritRow;
  const ComparedTensor& compared = comparison.tensors[row];
  std::vector<NodeId> nodes = comparison.suspects;
  nodes.push_back(*comparison.culprit);
  const Cut cut = withContext(path, [&] {
    return cutOut(ModelFacts(comparison.model), comparison.graph, nodes,
                  graph.nodes[compared.node].outputs);
  });
  std::vector<Value> inputs;
  for (const TensorRef input : cut.inputs) {
    inputs.push_back(record.operands[input.tensor]);
    require(static_cast<bool>(inputs.back()), "{}: the run gave '{}' no value", path,
            tensorLabel(graph, input.tensor));
  }
  const SavePlan plan = planSave(cut.model, path);
  carryOut(plan);
  SavedCulprit saved{{path}, plan.notices};
  std::vector<std::string>& paths = saved.paths;
  if (!inputs.empty()) paths.push_back(saveCutInputs(cut, inputs, path));

  const RecordValues::Triple& values = record.tensors[row];
  if (!values.reference || compared.match.alignment.isExcerpt()) return saved;
  // An array has no scale, so integers must be in the culprit's own.
  const bool hasOtherScale = values.reference.type().isQuantized() &&
                             !sameEncoding(values.reference.type(), values.local.type());
  paths.push_back(culpritFiles(path).back());
  writeNpz(paths.back(), std::vector<NamedValue>{
                             {graph.tensors[compared.match.tensor].name,
                              hasOtherScale ? dequantize(values.reference) : values.reference}});
  return saved;
}

}  // namespace cs
