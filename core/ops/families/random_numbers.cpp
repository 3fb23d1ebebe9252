// TFLite's random operators, with its own numbers for a given seed.

#include <array>
#include <numbers>

#include "core/ops/kit/kernel_kit.h"
#include "core/ops/resource_state.h"

namespace cs::ops {
namespace {

using Block = std::array<uint32_t, 4>;

/// Philox4x32-10 (Salmon and others, 2011), which turns any position of a stream into four numbers.
Block philox(uint64_t key, uint64_t stream, uint64_t position) {
  const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
  Block block{low(position), high(position), low(stream), high(stream)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * block[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * block[2];
    block = {high(second) ^ block[1] ^ (low(key) + round * 0x9E3779B9), low(second),
             high(first) ^ block[3] ^ (high(key) + round * 0xBB67AE85), low(first)};
  }
  return block;
}

/// The numbers of one operator. Where both seeds are 0, TFLite picks new ones in each process. Such
/// operators share one stream here, so that they differ from each other and a run can be repeated.
class Stream {
 public:
  explicit Stream(const OpView& op)
      : seed_(static_cast<int32_t>(op.options<RandomOptions>().seed)),
        seed2_(static_cast<int32_t>(op.options<RandomOptions>().seed2)) {
    if (seed_ != 0 || seed2_ != 0)
      name_ = {static_cast<int32_t>(&op.graph() - op.model().graphs.data()), op.node().output()};
  }

  /// Takes `blocks` off the stream, and returns what gives each of them.
  auto draw(Call& call, uint64_t blocks) const {
    call.setDraw({name_, blocks});
    return [this, first = call.resources().randomBlocksDrawn[name_]](int64_t index) {
      return philox(seed_, seed2_, first + index);
    };
  }

 private:
  /// TFLite keeps 32 bits of each.
  int64_t seed_;
  int64_t seed2_;
  TensorRef name_;
};

float unitFloat(uint32_t bits) { return static_cast<float>(bits & 0x7FFFFF) * 0x1p-23F; }

double unitDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

float uniformAt(const Block& block, size_t index) { return unitFloat(block[index]); }

/// Box and Muller's method, which makes two normal numbers of two uniform ones.
float normalAt(const Block& block, size_t index) {
  const float radius = std::sqrt(-2 * std::log(std::max(unitFloat(block[index & 2]), 1e-7F)));
  const auto angle = static_cast<float>(2 * std::numbers::pi * unitFloat(block[index | 1]));
  return radius * (index % 2 == 0 ? std::sin(angle) : std::cos(angle));
}

Types inferRandom(const OpView& op) { return {{DType::Float32, op.shapeOperand(0)}}; }

template <float (*NumberAt)(const Block&, size_t)>
Kernel prepareRandom(const OpView& op) {
  return [stream = Stream(op)](Call& call) {
    const std::span<float> results = call.out<float>();
    const auto blockAt = stream.draw(call, (results.size() + 3) / 4);
    Block block{};
    for (size_t i = 0; i < results.size(); ++i) {
      if (i % 4 == 0) block = blockAt(i / 4);
      results[i] = NumberAt(block, i % 4);
    }
  };
}

Types inferMultinomial(const OpView& op) {
  op.withType(0, DType::Float32);
  op.check(op.withRank(0, 2).dim(1) > 0, 0, "has no classes");
  const DType dtype = op.output().dtype == DType::Int32 ? DType::Int32 : DType::Int64;
  return {{dtype, {op.input().dim(0), op.integer(1)}}};
}

/// The running sums of the classes' weights. A logit that is not finite has none.
std::vector<double> cumulativeWeights(std::span<const float> logits) {
  double largest = std::numeric_limits<float>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  std::vector<double> sums;
  double sum = 0;
  for (const double logit : logits)
    sums.push_back(sum += std::isfinite(logit) ? std::exp(logit - largest) : 0);
  return sums;
}

Kernel prepareMultinomial(const OpView& op) {
  return [stream = Stream(op)](Call& call) {
    const int64_t rows = call.outputType().dim(0);
    const int64_t samples = call.outputType().dim(1);
    const int64_t classes = call.input().type().dim(1);
    // TFLite skips far more than it uses.
    const auto blockAt = stream.draw(call, rows * ((samples + 3) / 4 * 4) * 512);
    Ints picks;
    for (int64_t row = 0; row < rows; ++row) {
      const std::vector<double> sums =
          cumulativeWeights(call.in<float>().subspan(row * classes, classes));
      for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
        const Block block = blockAt(i / 2);
        const double point = unitDouble(block[i % 2 * 2], block[i % 2 * 2 + 1]) * sums.back();
        picks.push_back(std::ranges::upper_bound(sums, point) - sums.begin());
      }
    }
    call.setOutput(0, fromIntegers(call.outputType(), picks));
  };
}

constexpr OpDef drawing(Op code, std::string_view inputs, Types (*infer)(const OpView&),
                        Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .inputs = inputs,
          .traits = Trait::HasState,
          .infer = infer,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    drawing(Op::RandomUniform, "#shape", inferRandom, prepareRandom<uniformAt>),
    drawing(Op::RandomStandardNormal, "#shape", inferRandom, prepareRandom<normalAt>),
    drawing(Op::Multinomial, "logits #num_samples", inferMultinomial, prepareMultinomial),
};

}  // namespace

Family randomNumbers() { return kOperators; }

}  // namespace cs::ops
