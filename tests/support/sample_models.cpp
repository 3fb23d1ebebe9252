#include "tests/support/sample_models.h"

#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "tests/support/model_builder.h"

namespace cs::test {
namespace {

class TransformerBuilder {
 public:
  explicit TransformerBuilder(bool hasPaths) : hasPaths_(hasPaths) {}

  ModelPtr build(int64_t blocks) {
    TensorId x = b_.input(f32({1, 4, 8}), "input");
    const TensorId mask = b_.input(f32({1, 1, 4, 4}), "mask");
    for (int64_t block = 0; block < blocks; ++block) {
      prefix_ = "block" + std::to_string(block) + "/";
      x = op("attn/residual", Op::Add, {x, attention(norm("norm1", x), mask)});
      const TensorId hidden = op("mlp/gelu", Op::Gelu, {dense("mlp/fc1", norm("norm2", x), 8, 16)});
      x = op("mlp/residual", Op::Add, {x, dense("mlp/fc2", hidden, 16, 8)});
    }
    b_.output(x);
    return b_.build();
  }

 private:
  std::string named(const std::string& name) const { return hasPaths_ ? prefix_ + name : ""; }

  TensorId op(const std::string& name, Op code, std::vector<TensorId> inputs,
              Options options = {}) {
    return b_.op(code, std::move(inputs), std::move(options), named(name));
  }

  TensorId dense(const std::string& name, TensorId x, int64_t from, int64_t to) {
    return op(name, Op::FullyConnected,
              {x, b_.constant(noise(f32({to, from}), ++seed_), named(name + "/weight")),
               b_.constant(noise(f32({to}), ++seed_), named(name + "/bias"))},
              Options::of(FullyConnectedOptions{.keepNumDims = true}));
  }

  TensorId norm(const std::string& name, TensorId x) {
    const TensorId square = op(name + "/square", Op::Mul, {x, x});
    const TensorId mean =
        op(name + "/mean", Op::Mean, {square, lastAxis_}, Options::of(ReducerOptions{true}));
    const TensorId factor =
        op(name + "/rsqrt", Op::Rsqrt, {op(name + "/eps", Op::Add, {mean, half_})});
    return op(name + "/scale", Op::Mul, {x, factor});
  }

  TensorId heads(const std::string& name, TensorId x) {
    const TensorId split = op(name + "/split", Op::Reshape, {dense(name, x, 8, 8), toHeads_});
    return op(name + "/transpose", Op::Transpose, {split, swap_});
  }

  TensorId attention(TensorId x, TensorId mask) {
    const TensorId query = heads("attn/q", x);
    const TensorId key = heads("attn/k", x);
    const TensorId value = heads("attn/v", x);
    TensorId y = op("attn/scores", Op::BatchMatmul, {query, key},
                    Options::of(BatchMatMulOptions{.adjY = true}));
    y = op("attn/masked", Op::Add, {op("attn/scaled", Op::Mul, {y, half_}), mask});
    y = op("attn/softmax", Op::Softmax, {y}, Options::of(SoftmaxOptions{1}));
    y = op("attn/back", Op::Transpose, {op("attn/context", Op::BatchMatmul, {y, value}), swap_});
    return dense("attn/out", op("attn/merge", Op::Reshape, {y, fromHeads_}), 8, 8);
  }

  bool hasPaths_;
  std::string prefix_;
  uint64_t seed_ = 0;
  ModelBuilder b_;
  TensorId lastAxis_ = b_.constant(list({2}));
  TensorId half_ = b_.constant(floats({1}, {0.5}));
  TensorId toHeads_ = b_.constant(list({1, 4, 2, 4}));
  TensorId fromHeads_ = b_.constant(list({1, 4, 8}));
  TensorId swap_ = b_.constant(list({0, 2, 1, 3}));
};

}  // namespace

ModelPtr makeTransformer(int64_t blocks, bool hasPaths) {
  return TransformerBuilder(hasPaths).build(blocks);
}

ModelPtr makeFan(int64_t readers) {
  ModelBuilder b;
  const TensorId x = b.input(f32({1}), "x");
  std::vector<TensorId> results(readers);
  for (TensorId& result : results) result = b.op(Op::Neg, {x});
  b.output(b.op(Op::Concatenation, results, Options::of(ConcatenationOptions{})));
  return b.build();
}

ModelPtr makeLoop(float limit) {
  ModelBuilder b;
  const int32_t condition = b.addGraph("test");
  b.output(b.op(Op::Less, {b.input(f32({}), "tested"), b.constant(floats({}, {limit}))}));
  const int32_t body = b.addGraph("double");
  const TensorId doubled =
      b.op(Op::Mul, {b.input(f32({}), "carried"), b.constant(floats({}, {2}))}, {}, "doubled");
  b.output(b.op(Op::Neg, {b.op(Op::Neg, {doubled}, {}, "negated")}, {}, "restored"));
  b.selectGraph(0);
  const TensorId start =
      b.op(Op::Add, {b.input(f32({}), "x"), b.constant(floats({}, {1}), "one")}, {}, "start");
  const TensorId looped =
      b.op(Op::While, {start}, Options::of(WhileOptions{condition, body}), f32({}), "looped");
  b.output(b.op(Op::Neg, {looped}, {}, "y"));
  return b.build();
}

ModelPtr makeFloatChain() {
  ModelBuilder b;
  const TensorId root = b.op(Op::Sqrt, {b.input(f32({2}), "x")}, {}, "root");
  const TensorId inverse = b.op(Op::Div, {b.constant(floats({}, {1})), root}, {}, "inverse");
  b.output(b.op(Op::Neg, {b.op(Op::Mul, {inverse, b.constant(floats({}, {70000}))}, {}, "large")},
                {}, "y"));
  return b.build();
}

ModelPtr makeAccumulator() {
  ModelBuilder b;
  const auto handle = [&] {
    return b.op(Op::VarHandle, {}, Options::of(VarHandleOptions{"", "total"}));
  };
  const int32_t init = b.addGraph("init");
  b.add({.code = Op::AssignVariable, .inputs = {handle(), b.constant(floats({1, 1}, {100}))}});
  b.selectGraph(0);
  b.add({.code = Op::CallOnce, .options = Options::of(CallOnceOptions{init})});
  const TensorId x = b.input(f32({1, 1}), "x");
  const TensorId total = handle();
  const TensorId sum =
      b.op(Op::Add, {b.op(Op::ReadVariable, {total}, {}, f32({1, 1})), x}, {}, "sum");
  b.add({.code = Op::AssignVariable, .inputs = {total, sum}});
  const TensorId one = b.constant(floats({1, 1}, {1}));
  b.output(b.op(Op::Rnn,
                {x, one, one, b.constant(floats({1}, {0})), b.variable(f32({1, 1}), "state")}, {},
                "recurrent"));
  b.output(b.op(Op::ReadVariable, {total}, {}, f32({1, 1}), "total"));
  return b.build();
}

void addExecutionPlan(Model& model, const std::vector<std::array<uint32_t, 3>>& keyOrderOffset) {
  std::vector<uint32_t> words{static_cast<uint32_t>(keyOrderOffset.size())};
  for (const auto& [key, order, offset] : keyOrderOffset)
    words.insert(words.end(), {key, 2, order, offset});
  model.metadata.push_back(
      {std::string(kExecutionPlanTable),
       std::make_shared<Buffer>(Bytes::copyOf(asText(words.data(), std::ssize(words))))});
}

}  // namespace cs::test
