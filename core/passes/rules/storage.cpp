// How constants are stored.

#include <algorithm>

#include "core/ir/buffer.h"
#include "core/ir/convert.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/sparsify.h"

namespace cs::passes {
namespace {

bool areStoredAlike(const Tensor& a, const Tensor& b) {
  const QuantizationPtr& first = a.type.quantization;
  const QuantizationPtr& second = b.type.quantization;
  return a.data && b.data && a.type.dtype == b.type.dtype && a.type.shape == b.type.shape &&
         (first && second ? *first == *second : first == second) &&
         a.data->content().text() == b.data->content().text();
}

struct SeenConstants {
  std::unordered_set<TensorId> ids;
  std::unordered_map<size_t, std::vector<TensorId>> byHash;
};

Outcome shareConstants(Match& m) {
  const Rewriter& graph = m.graph();
  if (!isPure(graph.graph(), m.root())) return decline("it has state, or no kernel");
  auto& seen = m.memory<SeenConstants>();
  bool hasDuplicate = false;
  for (const TensorId id : std::set(m.root().inputs.begin(), m.root().inputs.end())) {
    if (!graph.isConstant(id) || graph.isPinned(id)) continue;
    const Tensor& tensor = graph.graph().tensors[id];
    if (!tensor.data || tensor.sparsity || !seen.ids.insert(id).second) continue;
    const size_t hash = std::hash<std::string_view>()(tensor.data->content().text());
    std::vector<TensorId>& alike = seen.byHash[hash];
    const auto twin = std::ranges::find_if(alike, [&](TensorId other) {
      return areStoredAlike(graph.graph().tensors[other], tensor);
    });
    // An operator with state may write to a constant that it reads.
    const auto isHarmless = [&](const RewriterNode* reader) {
      return isPure(graph.graph(), *reader);
    };
    if (!std::ranges::all_of(graph.readers(id), isHarmless)) continue;
    if (twin == alike.end()) {
      alike.push_back(id);
    } else {
      m.forward(id, *twin);
      hasDuplicate = true;
    }
  }
  return hasDuplicate ? applied() : decline("none of its constants equals an earlier one");
}

Outcome shuffleWeights(Match& m) {
  constexpr int64_t kRows = 16;
  using WeightsFormat = FullyConnectedOptionsWeightsFormat;
  auto options = m.root().options.as<FullyConnectedOptions>();
  const Tensor& stored = m.graph().graph().tensors[m["weights"]];
  const Shape shape = stored.type.shape;
  if (options.weightsFormat != WeightsFormat::Default || stored.sparsity ||
      stored.type.dtype != DType::Float32)
    return decline("the weights are not plain float32");
  if (shape.size() != 2 || shape[0] % kRows != 0) return decline("the rows are no multiple of 16");
  const Value blocks = m.value("weights").reshaped({shape[0] / kRows, kRows, shape[1]});
  const Value shuffled = compute(Op::Transpose, {blocks, int32List({0, 2, 1})}).reshaped(shape);
  RewriterNode layer = withInput(m.root(), 1, m.constant(shuffled, "shuffled"));
  options.weightsFormat = WeightsFormat::Shuffled16X1Float32;
  layer.options = Options::of(options);
  return m.become(layer);
}

Outcome narrowPaddings(Match& m) {
  if (m.type(m["paddings"]).dtype != DType::Int64) return decline("the paddings are not int64");
  const Value wide = m.value("paddings");
  const Value narrow = cast(wide, DType::Int32);
  if (integersOf(narrow) != integersOf(wide)) return decline("a padding does not fit int32");
  return m.become(withInput(m.root(), 1, m.constant(narrow, "paddings")));
}

constexpr PassDef kPasses[] = {
    {.name = "remove_duplicate_const",
     .summary = "Make equal constants one tensor",
     .pattern = "ANY*",
     .before = "MUL(ADD(x, #a), #copy)",
     .after = "MUL(ADD(x, #a), #a)",
     .rewrite = shareConstants,
     .stage = Stage::Storage},
    {.name = "narrow_paddings",
     .summary = "Store the int64 paddings of PAD and PADV2 as int32",
     .pattern = "PAD|PADV2*(x, #paddings)",
     .before = "PAD(x, #int64)",
     .after = "PAD(x, #int32)",
     .rewrite = narrowPaddings,
     .stage = Stage::Interface,
     .presets = kAlways},
    {.name = "shuffle_weight_to_16x1float32",
     .summary = "Store the weights of a FULLY_CONNECTED as SHUFFLED16x1FLOAT32",
     .pattern = "FULLY_CONNECTED*(x, #weights)",
     .after = "FULLY_CONNECTED(x, #shuffled)",
     .rewrite = shuffleWeights,
     .stage = Stage::Storage,
     .isFloatOnly = true,
     .circleOnly = "SHUFFLED16x1FLOAT32 weights"},
    {.name = "sparsify_tensor",
     .summary = "Store one constant in TFLite's sparse format",
     .before = "FULLY_CONNECTED(x, #dense)",
     .after = "FULLY_CONNECTED(x, #sparse)",
     .rewriteGraph = sparsifyTensor,
     .stage = Stage::Storage,
     .parameters = kSparsifyParameters},
};

}  // namespace

Family storage() { return kPasses; }

}  // namespace cs::passes
