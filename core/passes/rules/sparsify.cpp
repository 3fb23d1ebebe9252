#include "core/passes/rules/sparsify.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/base/error.h"
#include "core/ir/buffer.h"
#include "core/ir/packed_types.h"
#include "core/ir/sparsity.h"
#include "core/passes/operations.h"

namespace cs::passes {
namespace {

Ints integerArgument(const PassSettings& settings, const PassParameter& parameter) {
  Ints numbers;
  for (const std::string& entry : settings.list(parameter)) {
    int32_t number = -1;
    const char* end = entry.data() + entry.size();
    require(std::from_chars(entry.data(), end, number).ptr == end && number >= 0,
            "{} takes whole numbers, not '{}'", parameter.name, entry);
    numbers.push_back(number);
  }
  return numbers;
}

/// The levels that the settings ask for, all dense for now.
Sparsity denseLevels(const PassSettings& settings, Shape sizes) {
  const auto& [name, blockSize, blockMap, order, format] = kSparsifyParameters;
  const Ints blocks = integerArgument(settings, blockSize);
  Sparsity sparsity{.traversalOrder = integerArgument(settings, order),
                    .blockMap = integerArgument(settings, blockMap)};
  require(blocks.size() == sparsity.blockMap.size(), "{} needs one size for each entry of {}",
          blockSize.name, blockMap.name);
  const int64_t rank = std::ssize(sizes);
  for (size_t i = 0; const int64_t axis : sparsity.blockMap) {
    const int64_t block = blocks[i++];
    require(axis < rank && block > 0 && sizes[axis] % block == 0, "blocks of {} do not fit axis {}",
            block, axis);
    sizes[axis] /= block;
    sizes.push_back(block);
  }
  for (const int64_t axis : sparsity.traversalOrder) {
    require(axis < std::ssize(sizes), "{} lists an axis that does not exist", order.name);
    sparsity.levels.push_back({.denseSize = static_cast<int32_t>(sizes[axis])});
  }
  return sparsity;
}

/// The elements in the order in which the levels walk them.
Value inTraversalOrder(const Sparsity& dense, const Value& value) {
  Ints positions(checkSparsity(dense, value.shape()));
  std::iota(positions.begin(), positions.end(), 0);
  const Value whereEachGoes = densify(dense, int32List(positions), {DType::Int32, value.shape()});
  for (int64_t i = 0; const int32_t place : whereEachGoes.as<int32_t>()) positions[place] = i++;
  return compute(Op::Gather, {value.reshaped({value.count()}), int32List(positions)});
}

/// Makes the levels marked "s" sparse, and returns the elements that are left to store.
Value dropZeros(Sparsity& sparsity, const std::vector<std::string>& formats,
                const Value& elements) {
  const std::string_view bytes = elements.bytes().text();
  const int64_t width = elementSize(elements.dtype());
  Ints starts{0};
  int64_t span = elements.count();
  for (size_t i = 0; Sparsity::Level& level : sparsity.levels) {
    const std::string format = i < formats.size() ? formats[i++] : "d";
    require(format == "d" || format == "s", "a level is d or s, not '{}'", format);
    level.isSparse = format == "s";
    span /= level.denseSize;
    if (level.isSparse) {
      level.segments = {.values = {0}, .bytesEach = 4};
      level.indices.bytesEach = 4;
    }
    Ints next;
    for (const int64_t start : starts) {
      for (int32_t index = 0; index < level.denseSize; ++index) {
        const int64_t first = start + index * span;
        if (level.isSparse && bytes.substr(first * width, span * width).find_first_not_of('\0') ==
                                  std::string_view::npos)
          continue;
        next.push_back(first);
        if (level.isSparse) level.indices.values.push_back(index);
      }
      if (level.isSparse) level.segments.values.push_back(static_cast<int32_t>(next.size()));
    }
    starts = std::move(next);
  }
  return compute(Op::Gather, {elements, int32List(starts)});
}

}  // namespace

int64_t sparsifyTensor(Rewriter& rewriter, const PassSettings& settings) {
  const std::string name = settings.argument(kSparsifyParameters[0]);
  require(!name.empty(), "it needs the name of a constant");
  const auto isNamed = [&](const Tensor& tensor) { return tensor.name == name && tensor.data; };
  require(std::ranges::any_of(
              rewriter.model().graphs,
              [&](const Graph& graph) { return std::ranges::any_of(graph.tensors, isNamed); }),
          "there is no constant '{}'", name);
  int64_t count = 0;
  for (TensorId id = 0; rewriter.graph().hasTensor(id); ++id) {
    if (!isNamed(rewriter.graph().tensors[id]) || !rewriter.isConstant(id)) continue;
    Tensor tensor = rewriter.graph().tensors[id];
    const Value stored = rewriter.value(id);
    require(stored.dtype() == tensor.type.dtype && stored.dtype() != DType::String &&
                stored.count() > 0 && stored.count() <= INT32_MAX,
            "'{}' cannot be sparse, as {}", name, formatType(tensor.type));
    const Value plain({stored.dtype(), stored.shape()}, stored.bytes());
    Sparsity sparsity = denseLevels(settings, plain.shape());
    const Value kept = dropZeros(sparsity, settings.list(kSparsifyParameters[4]),
                                 inTraversalOrder(sparsity, plain));
    require(kept.count() > 0, "'{}' is all zeros, which would leave it without data", name);
    tensor.data = std::make_shared<Buffer>(packElements(kept));
    tensor.sparsity = std::make_shared<Sparsity>(std::move(sparsity));
    rewriter.declare(id, std::move(tensor));
    ++count;
  }
  return count;
}

}  // namespace cs::passes
