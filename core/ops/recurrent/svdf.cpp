#include <numeric>

#include "core/ops/kit/derived_value.h"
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
    std::shift_left(state, state + filters * memory, 1);
    for (int64_t filter = 0; filter < filters; ++filter)
      state[(filter + 1) * memory - 1] = features[filter];
    for (const T* end = state + filters * memory; state < end; ++sums) {
      for (int64_t i = 0; i < rank; ++i, state += memory, weights += memory)
        *sums += std::inner_product(state, state + memory, weights, T());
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

class IntegerSvdf {
 public:
  explicit IntegerSvdf(const OpView& op)
      : svdf_(op),
        matrices_(op),
        toState_(Multiplier::of(op.input(0).scale() * op.input(1).scale() / op.input(4).scale())),
        toOutput_(Multiplier::of(op.input(4).scale() * op.input(2).scale() / op.output().scale())),
        stateRange_(narrowingFor(op.input(4))),
        outputRange_(narrowingFor(op.output())) {}

  /// TFLite ignores the activation here.
  void operator()(Call& call) {
    const Value& weights = weights_.of(call.input(2), [](const Value& stored) {
      Value wide = Value::allocate({DType::Int32, stored.shape()});
      widen(stored.bytes().data(), memoryType(stored.dtype()), 0, wide.writable<int32_t>());
      return wide;
    });
    const Value& state = call.input(4);
    const int64_t units = svdf_.filters / svdf_.rank;
    states_.resize(state.count());
    input_.resize(svdf_.depth);
    widen(state.bytes().data(), memoryType(state.dtype()), stateRange_.zeroPoint, states_);
    for (int64_t entry = 0; entry < svdf_.batch; ++entry) {
      widen(call.input().bytes().data() + entry * svdf_.depth, DType::Int8,
            static_cast<int32_t>(call.input().type().zeroPoint()), input_);
      const std::span<const int32_t> dots = matrices_.multiply(call, 1, input_);
      features_.assign(dots.begin(), dots.end());
      rescale(features_, toState_);
      for (int32_t& feature : features_) feature = stateRange_(feature) - stateRange_.zeroPoint;
      sums_.assign(units, 0);
      if (call.has(3)) std::ranges::copy(call.in<int32_t>(3), sums_.begin());
      // As unsigned numbers, sums that overflow wrap around.
      const auto bits = [](int32_t* numbers) { return reinterpret_cast<uint32_t*>(numbers); };
      svdf_.step(bits(features_.data()), reinterpret_cast<const uint32_t*>(weights.bytes().data()),
                 bits(states_.data() + entry * svdf_.filters * svdf_.memory), bits(sums_.data()));
      rescale(sums_, toOutput_);
      narrow(sums_, outputRange_, call.output().writableBytes() + entry * units);
    }
    Value next = Value::allocate(state.sharedType());
    narrow(states_, stateRange_, next.writableBytes());
    call.update(4, std::move(next));
  }

 private:
  Svdf svdf_;
  WeightMatrices matrices_;
  DerivedValue weights_;
  Multiplier toState_;
  Multiplier toOutput_;
  Narrowing stateRange_;
  Narrowing outputRange_;
  std::vector<int16_t> input_;
  std::vector<int32_t> states_;
  std::vector<int32_t> features_;
  std::vector<int32_t> sums_;
};

Kernel prepareSvdf(const OpView& op) {
  const auto isNarrow = [&](int index) {
    const DType dtype = op.input(index).dtype;
    return op.input(index).isQuantized() && (elementSize(dtype) == 1 || dtype == DType::Int16);
  };
  if (isUniformlyQuantized(op, 2) && op.input().dtype == DType::Int8 && isNarrow(2) &&
      isNarrow(4) && (!op.has(3) || op.input(3).dtype == DType::Int32)) {
    return IntegerSvdf(op);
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
