#include "core/passes/micro_fit.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/buffer.h"
#include "core/passes/driver.h"
#include "core/passes/offline_plan.h"
#include "core/targets/micro_arena.h"
#include "core/targets/target.h"

namespace cs {
namespace {

/// Passes that run together.
struct Step {
  std::vector<std::string_view> passes;
  /// How far the step may move values.
  std::string_view tolerance{};
  /// What it does in one subgraph can make a match in another.
  bool repeats = false;
};

const std::vector<Step>& steps() {
  static const std::vector<Step> all{
      {{"store_shapes"}},
      {.passes = {"inline_composites"}, .repeats = true},
      {{"densify_weights"}},
      {{"remove_dead_operators", "fold_constants", "fold_shape", "widen_int4_weights",
        "narrow_paddings", "resolve_customop_add", "resolve_customop_batchmatmul",
        "resolve_customop_matmul", "resolve_customop_splitv", "resolve_former_customop",
        "resolve_mediapipe_tconv", "dequantize_detections"}},
      {{"empty_uncalled_subgraphs"}},
      {{"dequantize_hybrid_weights"},
       "the weights keep their values, but a layer's input is no longer rounded to 8 bits, which "
       "moved it by up to 1/254 of its largest magnitude"},
      {{"convert_uint8_to_int8"},
       "a weight moves by at most 1/254 of its channel's largest magnitude, and an int8 kernel may "
       "round a step differently"},
      {{"approximate_gelu"}, "a GELU's result moves by at most 0.0005"},
      {{"compute_in_float"},
       "a result is the function's own, rounded once, which TFLite's table misses by up to a step "
       "in int8, and by more in int16"},
      {{"decompose_gelu", "decompose_clamps", "decompose_pow", "decompose_reduce_any",
        "decompose_tile", "substitute_select_to_select_v2", "decompose_int32_select"}},
      {{"order_for_least_peak"}},
  };
  return all;
}

/// For a batch, the declared size is the one that a device wants. For other axes it rarely is.
std::vector<std::string> noticesOfOpenShapes(const Model& model) {
  std::vector<std::string> notices;
  for (const TensorId id : model.graphs[0].inputs) {
    if (!model.graphs[0].hasTensor(id)) continue;
    const Tensor& input = model.graphs[0].tensors[id];
    const Shape& open = input.shapeWithUnknowns();
    if (open.empty() || std::count(open.begin() + 1, open.end(), -1) == 0) continue;
    notices.push_back(
        fmt::format("the input '{}' is now fixed at {}; for another shape, set that first",
                    tensorLabel(model.graphs[0], id), formatShape(input.type.shape)));
  }
  return notices;
}

PassResult take(const Step& step, const Model& model, const PassSettings& settings,
                const std::stop_token& stop) {
  Passes passes;
  for (const std::string_view name : step.passes) passes.push_back(&findPass(name));
  PassResult result = applyPasses(model, passes, stop, settings);
  if (result.rewrites > 0 && !step.tolerance.empty())
    result.notices.push_back(fmt::format("{} changes values: {}", step.passes[0], step.tolerance));
  return result;
}

/// TFLite Micro reads no weights outside the FlatBuffer. Returns whether there were any.
bool takeInAppendedWeights(Model& model) {
  std::map<BufferPtr, BufferPtr> copies;
  for (Graph& graph : model.graphs) {
    for (Tensor& tensor : graph.tensors) {
      if (!tensor.data || !tensor.data->isAppended()) continue;
      BufferPtr& copy = copies[tensor.data];
      if (!copy) copy = std::make_shared<Buffer>(tensor.data->content());
      tensor.data = copy;
    }
  }
  return !copies.empty();
}

int64_t weightBytes(const Model& model) {
  std::set<const Buffer*> seen;
  int64_t bytes = 0;
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors)
      bytes += tensor.data && seen.insert(tensor.data.get()).second ? tensor.data->size() : 0;
  }
  return bytes;
}

std::vector<Obstacle> faultsOf(const Model& model, const std::stop_token& stop) {
  std::vector<Obstacle> obstacles = obstaclesTo(Target::Micro, model, stop);
  std::erase_if(obstacles, [](const Obstacle& obstacle) { return !obstacle.isFault(); });
  // That remedy has just been tried.
  for (Obstacle& obstacle : obstacles)
    obstacle.message = obstacle.message.substr(0, obstacle.message.rfind(". Try `optimize"));
  return obstacles;
}

/// A plan that is another model's has no arena to compare with.
MicroArena arenaOf(Model model, const std::stop_token& stop) {
  if (hasForeignPlan(model)) dropOfflinePlan(model);
  return microArena(model, MicroKernels::Reference, stop);
}

/// A saved file holds all its weights itself.
Model asSaved(Model model) {
  model.file.externalFiles.clear();
  return model;
}

std::string withCommas(int64_t count) {
  std::string digits = std::to_string(count);
  for (int64_t at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string change(std::string_view what, int64_t before, int64_t after) {
  if (before == after) return fmt::format("{}: {} bytes", what, withCommas(after));
  return fmt::format("{}: {} → {} bytes", what, withCommas(before), withCommas(after));
}

}  // namespace

PassResult fitToMicro(const Model& model, PassSettings settings, const std::stop_token& stop) {
  require(!model.graphs.empty(), "it has no subgraph");
  settings.target = Format::Tflite;
  settings.hasFixedShapes = true;
  settings.keepsOutputNames = true;
  PassResult result{model, 0, unchangedLogs(model), noticesOfOpenShapes(model)};
  for (const Step& step : steps()) {
    for (bool isDue = true; isDue;) {
      PassResult next = take(step, result.model, settings, stop);
      settings.rewriteLimit -= next.rewrites;
      isDue = step.repeats && next.rewrites > 0;
      result = chained(result, std::move(next));
    }
  }
  if (settings.rewriteLimit <= 0) return result;
  const auto count = [&](std::string_view step, int64_t rewrites) {
    result.rewrites += rewrites;
    if (rewrites > 0) addFirings(result.fired, step, rewrites);
  };
  count("take in appended weights", takeInAppendedWeights(result.model));
  if (hasForeignPlan(result.model)) {
    dropOfflinePlan(result.model);
    result.notices.push_back(
        fmt::format("dropped the metadata {}, which is another model's", kOfflinePlan));
    count("drop a foreign plan", 1);
  }
  if (std::optional<Model> planned = withOfflinePlan(result.model, stop)) {
    result.model = std::move(*planned);
    count("plan the arena", 1);
  }
  return result;
}

std::vector<std::string> FitReport::lines() const {
  std::vector<std::string> all = figures;
  all.push_back(verdict);
  std::ranges::copy(unmended, std::back_inserter(all));
  return all;
}

FitReport reportOnFit(const Model& before, const Model& after, const std::stop_token& stop) {
  const MicroArena was = arenaOf(before, stop);
  const MicroArena is = arenaOf(after, stop);
  const std::vector<Obstacle> left = faultsOf(asSaved(after), stop);
  const int64_t earlier = std::ssize(faultsOf(before, stop));
  FitReport report{
      .figures = {change("Arena", was.total, is.total),
                  change(after.findMetadata(kOfflinePlan) ? "Planned offline" : "Planned",
                         was.planned, is.planned),
                  change("Weights", weightBytes(before), weightBytes(after))},
      .unmended = summarize(after, left),
      .verdict = "No obstacle to TFLite Micro is known"};
  if (!left.empty()) report.verdict = "Not mended: " + plural(std::ssize(left), "obstacle");
  if (earlier > std::ssize(left)) report.verdict += fmt::format(" (before: {})", earlier);
  return report;
}

}  // namespace cs
