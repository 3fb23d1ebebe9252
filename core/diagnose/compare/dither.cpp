#include "core/diagnose/compare/dither.h"

#include <algorithm>
#include <random>

#include "core/base/error.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

/// The root mean square of an error that is spread evenly over one step.
constexpr double kRmsOfStep = 0.2887;
/// The same, relative to the roundoff, for floats of all mantissas.
constexpr double kRmsOfRoundoff = 0.42;

/// Errors of one size and a random sign, so that even a scalar gets a typical one.
class Signs {
 public:
  explicit Signs(uint64_t seed)
      : random_(static_cast<uint32_t>(seed * 2'654'435'761 % 2'147'483'646) + 1) {}

  void add(std::span<float> reals, double step, double roundoff) {
    const auto absolute = static_cast<float>(kRmsOfStep * step);
    const auto relative = static_cast<float>(kRmsOfRoundoff * roundoff);
    for (float& x : reals) {
      if (left_-- == 0) {
        bits_ = random_() >> 4;
        left_ = 23;
      }
      const float error = std::max(absolute, relative * std::abs(x));
      if (std::isfinite(x)) x += static_cast<float>(static_cast<int>(bits_ & 2) - 1) * error;
      bits_ >>= 1;
    }
  }

 private:
  std::minstd_rand random_;
  uint64_t bits_ = 0;
  int left_ = 0;
};

double roundoffOf(DType dtype) {
  switch (dtype) {
    case DType::Float16: return 0x1p-11;
    case DType::Bfloat16: return 0x1p-8;
    case DType::Float8E4M3Fn: return 0x1p-4;
    case DType::Float8E5M2: return 0x1p-3;
    default: return 0;
  }
}

/// Of weights in blocks or indices into a table, whose steps decoding hides; else 0.
int64_t hiddenBitsOf(const Tensor& constant) {
  constexpr int64_t kSome = 256;
  if (constant.lookupTable) return constant.lookupTable->indexBits;
  const DType dtype = constant.type.dtype;
  const bool isInBlocks = dtype != DType::Float32 && roundoffOf(dtype) == 0 &&
                          valueTypeOf(constant).dtype == DType::Float32;
  return isInBlocks ? storedSize(dtype, kSome) * 8 / kSome : 0;
}

size_t hashOf(const Value& value) {
  size_t hash = std::hash<std::string_view>()(value.bytes().text());
  if (!value.type().isQuantized()) return hash;
  for (const float scale : value.type().quantization->scales)
    hash = hash * 31 + std::hash<float>()(scale);
  return hash * 31 + value.type().zeroPoint();
}

}  // namespace

bool isRounded(const Tensor& constant) {
  return constant.data && (constant.type.isQuantized() || roundoffOf(constant.type.dtype) > 0 ||
                           hiddenBitsOf(constant) > 0);
}

bool roundsAnywhere(const Model& model) {
  return std::ranges::any_of(model.graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.tensors, [](const Tensor& tensor) {
      return tensor.type.isQuantized() || roundoffOf(tensor.type.dtype) > 0 || isRounded(tensor);
    });
  });
}

Value ditheredConstant(const Tensor& constant, const Value& value, uint64_t seed) {
  constexpr size_t kBlock = 32;
  Value result = dequantize(value).clone();
  const std::span<float> reals = result.writable<float>();
  Signs signs(seed);
  if (const int64_t bits = hiddenBitsOf(constant); bits > 0) {
    for (size_t at = 0; at < reals.size(); at += kBlock) {
      const std::span<float> block = reals.subspan(at, std::min(kBlock, reals.size() - at));
      const auto [low, high] = std::ranges::minmax(block);
      signs.add(block, std::ldexp(std::max(-low, high), 1 - static_cast<int>(bits)), 0);
    }
  } else if (value.type().isPerChannel()) {
    const AxisSplit split = value.type().channels();
    for (int64_t run = 0; run < split.outer * split.size; ++run)
      signs.add(reals.subspan(run * split.inner, split.inner), value.type().scale(run % split.size),
                0);
  } else {
    signs.add(reals, value.type().isQuantized() ? value.type().scale() : 0,
              roundoffOf(constant.type.dtype));
  }
  return result;
}

Value dithered(const Value& reals, double step, double roundoff, uint64_t seed) {
  if ((step == 0 && roundoff == 0) || reals.dtype() != DType::Float32) return reals;
  Value result = reals.clone();
  Signs(seed).add(result.writable<float>(), step, roundoff);
  return result;
}

RoundedConstants::RoundedConstants(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      try {
        if (isRounded(graph.tensors[id])) hashes_.insert(hashOf(decodeConstant(graph, id)));
      } catch (const Error&) {
        // A run that needs it will say what is wrong with it.
        continue;
      }
    }
  }
}

bool RoundedConstants::contains(const Value& value) const {
  return !hashes_.empty() && hashes_.contains(hashOf(value));
}

}  // namespace cs
