#include <numeric>

#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/real_operands.h"
#include "core/ops/linear/weight_matrix.h"
#include "core/ops/recurrent/sequence.h"

namespace cs::ops {
namespace {

/// Each of the filters keeps a memory of its features, and `rank` filters make a unit.
struct Svdf {
  explicit Svdf(const OpView& op)
      : batch(op.withRank(0, 2).dim(0)),
        depth(op.input().dim(1)),
        filters(op.withRank(2, 2).dim(0)),
        memory(op.input(2).dim(1)),
        rank(op.options<SVDFOptions>().rank) {
    op.withShape(1, {filters, depth});
    op.check(rank > 0 && filters % rank == 0 && memory > 0, 2,
             "of {} filters do not make units of rank {}", filters, rank);
    op.checkCount(3, filters / rank);
    op.withShape(4, {batch, filters * memory});
  }

  /// Shifts `features` into one entry's memory, and adds each unit's weighted memory to `sums`.
  template <class T>
  void step(const T* features, const T* weights, T* state, T* sums) const {
    for (int64_t filter = 0; filter < filters; ++filter, state += memory) {
      *std::shift_left(state, state + memory, 1) = features[filter];
      sums[filter / rank] +=
          std::inner_product(state, state + memory, &weights[filter * memory], T());
    }
  }

  int64_t batch;
  int64_t depth;
  int64_t filters;
  int64_t memory;
  int64_t rank;
};

Types inferSvdf(const OpView& op) {
  const Svdf svdf(op);
  return {op.input().withShape({svdf.batch, svdf.filters / svdf.rank})};
}

std::vector<int32_t> widened(const Value& value, int32_t zeroPoint) {
  std::vector<int32_t> numbers(value.count());
  widen(value.bytes().data(), memoryType(value.dtype()), zeroPoint, numbers);
  return numbers;
}

Kernel integerSvdf(const OpView& op) {
  const Multiplier toState =
      Multiplier::of(op.input(0).scale() * op.input(1).scale() / op.input(4).scale());
  const Multiplier toOutput =
      Multiplier::of(op.input(4).scale() * op.input(2).scale() / op.output().scale());
  // TFLite ignores the activation here.
  return
      [=, svdf = Svdf(op), stateRange = narrowingFor(op.input(4)),
       outputRange = narrowingFor(op.output()), matrices = WeightMatrices(op)](Call& call) mutable {
        std::vector<int32_t> weights = widened(call.input(2), 0);
        std::vector<int32_t> states = widened(call.input(4), stateRange.zeroPoint);
        std::vector<int16_t> x(svdf.depth);
        const int64_t units = svdf.filters / svdf.rank;
        for (int64_t entry = 0; entry < svdf.batch; ++entry) {
          widen(call.input().bytes().data() + entry * svdf.depth, DType::Int8,
                static_cast<int32_t>(call.input().type().zeroPoint()), x);
          const std::span<const int32_t> dots = matrices.multiply(call, 1, x);
          std::vector<int32_t> features(dots.begin(), dots.end());
          rescale(features, toState);
          for (int32_t& feature : features) feature = stateRange(feature) - stateRange.zeroPoint;
          std::vector<int32_t> sums =
              call.has(3) ? widened(call.input(3), 0) : std::vector<int32_t>(units);
          // As unsigned numbers, sums that overflow wrap around.
          const auto bits = [](std::vector<int32_t>& numbers) {
            return reinterpret_cast<uint32_t*>(numbers.data());
          };
          svdf.step(bits(features), bits(weights),
                    bits(states) + entry * svdf.filters * svdf.memory, bits(sums));
          rescale(sums, toOutput);
          narrow(sums, outputRange, call.output().writableBytes() + entry * units);
        }
        Value state = Value::allocate(call.input(4).sharedType());
        narrow(states, stateRange, state.writableBytes());
        call.update(4, state);
      };
}

Kernel prepareSvdf(const OpView& op) {
  const auto isNarrow = [&](int index) {
    const DType dtype = op.input(index).dtype;
    return op.input(index).isQuantized() && (elementSize(dtype) == 1 || dtype == DType::Int16);
  };
  if (isUniformlyQuantized(op, 2) && op.input().dtype == DType::Int8 && isNarrow(2) &&
      isNarrow(4) && (!op.has(3) || op.input(3).dtype == DType::Int32)) {
    return integerSvdf(op);
  }
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  return [svdf = Svdf(op), activation = op.fusedActivation(),
          matrices = WeightMatrices(op)](Call& call) mutable {
    const std::vector<float> weights = realsOf(call, 2);
    std::vector<float> states = realsOf(call, 4);
    float* out = call.out<float>().data();
    for (int64_t entry = 0; entry < svdf.batch; ++entry) {
      std::vector<float> features(svdf.filters);
      matrices.accumulate(call, 1, call.in<float>().subspan(entry * svdf.depth, svdf.depth),
                          features);
      std::vector<float> sums = realsOf(call, 3, svdf.filters / svdf.rank);
      svdf.step(features.data(), weights.data(), states.data() + entry * svdf.filters * svdf.memory,
                sums.data());
      for (const float sum : sums) *out++ = activate(activation, sum);
    }
    updateFromReals(call, 4, states);
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Svdf,
     .category = Category::Recurrent,
     .inputs = "input *feature_weights *time_weights +bias? @state",
     .traits = Trait::HasState,
     .infer = inferSvdf,
     .prepare = prepareSvdf,
     .macs = recurrentMacs},
};

}  // namespace

Family svdf() { return kOperators; }

}  // namespace cs::ops
