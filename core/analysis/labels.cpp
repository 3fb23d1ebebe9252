#include "core/analysis/labels.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/port_metadata.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

std::vector<std::string> namesIn(const NamedBytes& file) {
  std::vector<std::string_view> lines = linesOf(file.content.text());
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return {lines.begin(), lines.end()};
}

}  // namespace

std::string Labels::of(const Value& value, int64_t position) const {
  if (names.empty()) return {};
  const int64_t index = isByValue ? saturate(realAt(value, position), {-1, INT32_MAX})
                                  : position % (value.shape().empty() ? 1 : value.shape().back());
  return index >= 0 && index < std::ssize(names) ? names[index] : "";
}

Labels labelsFor(const Model& model, TensorRef tensor, const Shape& shape) try {
  const PortMetadata metadata = portMetadata(model, tensor);
  for (const NamedBytes& file : model.packedFiles) {
    if (file.name == metadata.axisLabels) return {namesIn(file), false};
    if (file.name == metadata.valueLabels) return {namesIn(file), true};
  }
  if (shape.empty() || model.graphs[tensor.graph].tensors[tensor.tensor].data) return {};
  for (const NamedBytes& file : model.packedFiles) {
    if (lowerCase(file.name).find("label") == std::string::npos) continue;
    std::vector<std::string> names = namesIn(file);
    if (std::ssize(names) == shape.back()) return {std::move(names), false};
  }
  return {};
} catch (const Error&) {
  // Damaged labels are no reason to hide the numbers.
  return {};
}

}  // namespace cs
