#include "core/passes/save_plan.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/base/text.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/format/one_tables.h"
#include "core/format/stray_bytes.h"
#include "core/ir/buffer.h"
#include "core/ops/save_notices.h"
#include "core/passes/offline_plan.h"
#include "core/targets/target.h"
#include "core/targets/tflite_repairs.h"

namespace cs {
namespace {

std::string strayBytesNotice(const SourceFile& file) {
  int64_t size = 0;
  for (const BufferPtr& stretch : file.strayBytes) size += stretch->size();
  return fmt::format(
      "{} holds {} that Circlescope cannot account for; they are kept after the model, where "
      "whatever finds them by their position will miss them",
      fileNameOf(file.path), plural(size, "byte"));
}

std::string objectionToReplacing(const Model& model, const std::string& path) {
  for (const std::string& external : model.file.externalFiles) {
    if (isSameFile(external, path)) return "it holds the data of " + fileNameOf(model.file.path);
  }
  std::error_code ignored;
  if (!std::filesystem::equivalent(model.file.path, path, ignored)) return {};
  if (model.file.holdsMore && !isSavedAsBundle(model, path)) return "it holds more than this model";
  if (model.file.strayBytes.empty() && model.unknownFields.empty()) return {};
  return "it is the original, and holds bytes that Circlescope cannot account for";
}

void fitToTflite(SavePlan& plan) {
  // The write fails then, with a list of its own.
  if (!inexpressibleIn(Format::Tflite, plan.model).empty()) return;
  const auto notices = std::back_inserter(plan.notices);
  const auto tensorCounts = [&] {
    std::vector<size_t> counts;
    for (const Graph& graph : plan.model.graphs) counts.push_back(graph.tensors.size());
    return counts;
  };
  const std::vector<size_t> counts = tensorCounts();
  std::ranges::move(tflite::adopt(plan.model), notices);
  if (tensorCounts() != counts && dropOfflinePlan(plan.model)) {
    plan.notices.push_back(fmt::format(
        "dropped the metadata {}, since the .tflite has more tensors; optimize that for a new plan",
        kOfflinePlan));
  }
  std::ranges::move(summarize(plan.model, obstaclesTo(Target::Tflite, plan.model)), notices);
}

}  // namespace

SavePlan planSave(Model model, const std::string& path, const SaveOptions& options) {
  if (!options.keepsOrigins) std::erase_if(model.metadata, isOriginTable);
  withContext(model.file.path, [&] {
    std::erase_if(model.file.strayBytes, [](const BufferPtr& each) { return isPadding(*each); });
  });
  SavePlan plan{std::move(model), path, options};
  plan.notices = saveNotices(plan.model, path);
  if (!plan.model.file.strayBytes.empty())
    plan.notices.push_back(strayBytesNotice(plan.model.file));
  if (plan.model.format == Format::Circle && formatOfPath(path) == Format::Tflite)
    fitToTflite(plan);
  plan.objection = objectionToReplacing(plan.model, path);
  return plan;
}

void carryOut(const SavePlan& plan) {
  require(plan.objection.empty() || plan.options.overwrites,
          "{}: not replaced, since {}. Choose another name, or insist with --overwrite (in Python, "
          "overwrite=True)",
          plan.path, plan.objection);
  saveModel(plan.model, plan.path);
}

std::string remarkOnOrigins(const SavePlan& plan) {
  int64_t tables = 0;
  for (const Metadata& entry : plan.model.metadata)
    tables += isOriginTable(entry) && entry.data ? entry.data->size() : 0;
  std::error_code ignored;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(plan.path, ignored));
  const int64_t before = plan.model.file.size;
  if (tables == 0 || before == 0 || size <= before || formatOfPath(plan.path) != Format::Tflite)
    return {};
  return fmt::format(
      "the file has grown by {}. It holds {} of origin tables, which TFLite does not need",
      formatBytes(size - before), formatBytes(tables));
}

}  // namespace cs
