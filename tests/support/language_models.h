#pragma once

#include "core/ir/model.h"

namespace cs::test {

struct DecoderPlan {
  enum class Weights : uint8_t { Float, Int8, Int4, Blocks };
  /// Builtin operators, LiteRT's custom ones on ports, or those with a cache of their own.
  enum class Caching : uint8_t { Builtin, Custom, Hidden };

  int64_t vocabulary = 50;
  int64_t width = 64;
  int64_t heads = 4;
  int64_t keyHeads = 2;
  int64_t hidden = 128;
  int64_t layers = 2;
  int64_t cache = 16;
  /// A signature prefill_N for each.
  Ints prefills{4};
  Weights weights = Weights::Float;
  Caching caching = Caching::Builtin;
};

/// A seeded decoder in the manner of Llama, with the ports of litert-torch's exports. The decode
/// signature is the last. Its results are called "layer_1/key" and the like.
Model decoderModel(const DecoderPlan& plan = {});

}  // namespace cs::test
