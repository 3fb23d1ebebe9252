#include <farmhash.h>

#include <iterator>
#include <sstream>

#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/real_operands.h"

namespace cs::ops {
namespace {

/// Word sequences that skip at most max_skip_size words at a time; longer ones before their
/// prefixes.
std::vector<std::string> skipGrams(const OpView& op) {
  constexpr size_t kMostGrams = 1'000'000;
  const auto options = op.options<SkipGramOptions>();
  op.check(op.withType(0, DType::String).count() > 0, 0, "is empty");
  require(options.ngramSize > 0 && options.ngramSize <= 64, "ngram_size is {}, not 1 to 64",
          options.ngramSize);
  std::istringstream sentence(formatElement(op.value(0), 0));
  const std::vector<std::string> words(std::istream_iterator<std::string>(sentence), {});

  std::vector<std::string> grams;
  size_t visited = 0;
  const auto extend = [&](const auto& self, const std::string& gram, int64_t last,
                          int length) -> void {
    require(++visited <= kMostGrams, "the sentence has more than {} n-grams", kMostGrams);
    const int64_t end = std::min(std::ssize(words), last + 2 + options.maxSkipSize);
    for (int64_t next = last + 1; next < end && length < options.ngramSize; ++next) {
      self(self, gram + " " + words[next], next, length + 1);
    }
    if (length == options.ngramSize || options.includeAllNgrams) grams.push_back(gram);
  };
  for (int64_t first = 0; first < std::ssize(words) && std::ssize(words) >= options.ngramSize;
       ++first) {
    extend(extend, words[first], first, 1);
  }
  return grams;
}

Kernel prepareSkipGram(const OpView& op) {
  return [grams = skipGrams(op)](Call& call) {
    std::ranges::copy(grams, call.out<std::string_view>().begin());
  };
}

bool isSparseProjection(const OpView& op) {
  return op.options<LSHProjectionOptions>().type == LSHProjectionType::Sparse;
}

Types inferProjection(const OpView& op) {
  const TensorType& seeds = op.withRank(0, 2);
  op.withType(0, DType::Float32);
  op.check(seeds.dim(1) <= 32, 0, "has more than 32 bits");
  op.checkCount(2, op.withRankAtLeast(1, 1).dim(0));
  if (op.input(1).dtype == DType::String) op.rejectType(1);
  return {{DType::Int32, {isSparseProjection(op) ? seeds.dim(0) : seeds.count()}}};
}

/// The sign of the weighted sum of each input row's fingerprint under `seed`.
uint32_t signBit(const Call& call, float seed) {
  const std::vector<float> weights = realsOf(call, 2);
  double score = 0;
  for (int64_t row = 0; row < call.input(1).shape()[0]; ++row) {
    const std::string key =
        std::string(asText(&seed, 1)).append(call.input(1).entry(row).bytes().text());
    const auto fingerprint = static_cast<int64_t>(util::Fingerprint64(key.data(), key.size()));
    score += (weights.empty() ? 1 : weights[row]) * static_cast<double>(fingerprint);
  }
  return score > 0 ? 1 : 0;
}

Kernel prepareProjection(const OpView& op) {
  const bool isSparse = isSparseProjection(op);
  return [isSparse, bits = isSparse ? op.input().dim(1) : 1](Call& call) {
    const std::span<int32_t> out = call.out<int32_t>();
    for (size_t i = 0; i < out.size(); ++i) {
      uint64_t signature = isSparse ? i : 0;
      for (const float seed : call.in<float>().subspan(i * bits, bits))
        signature = signature << 1 | signBit(call, seed);
      out[i] = static_cast<int32_t>(signature);
    }
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::SkipGram,
     .inputs = "sentence",
     .infer = [](const OpView& op) { return Types{{DType::String, {std::ssize(skipGrams(op))}}}; },
     .prepare = prepareSkipGram},
    {.code = Op::LshProjection,
     .inputs = "hash input *weights?",
     .infer = inferProjection,
     .prepare = prepareProjection},
};

}  // namespace

Family text() { return kOperators; }

}  // namespace cs::ops
