#pragma once

#include <functional>

#include "core/ir/tensor_type.h"

namespace cs {

class Call;
class OpView;

enum class Category : uint8_t {
  Convolution,
  Matrix,
  Recurrent,
  Pooling,
  Normalization,
  Activation,
  Arithmetic,
  Logic,
  Reduction,
  Shape,
  Indexing,
  Conversion,
  ControlFlow,
  Other,
};
constexpr int kCategoryCount = static_cast<int>(Category::Other) + 1;
std::string_view nameOf(Category category);

enum class Trait : uint8_t {
  None,
  /// Results are elements of the data operands. Where their quantization differs, TFLite copies
  /// the stored values, while ONE rescales them.
  MovesData,
  /// Reads or changes state that outlives the operator, so it runs even if nothing uses its
  /// results, in the file's order, and is never folded.
  HasState,
  /// Has no state, but passes neither fold nor merge it: a file could not hold its result, or holds
  /// it compressed on purpose.
  StaysAsWritten,
  /// The interpreter runs its subgraphs; it has no kernel of its own.
  CallsSubgraphs,
};

/// The loop of one node, for the operand types it was prepared with.
struct Kernel {
  Kernel() = default;
  template <std::invocable<Call&> Loop>
  Kernel(Loop loop) : run(std::move(loop)) {}

  std::function<void(Call&)> run;
  /// It dequantizes, computes in float and quantizes again.
  bool isThroughFloat = false;
};

using Types = std::vector<TensorType>;

/// All that Circlescope knows about one operator.
struct OpDef {
  Op code;
  std::string_view customCode{};
  Category category = Category::Other;
  /// The operands' roles, separated by spaces. "bias?" may be absent, and "inputs..." repeats.
  std::string_view inputs = "input";
  std::string_view outputs = "output";
  Trait trait = Trait::None;
  /// Checks the operands and gives the outputs' types. Validation, passes and the interpreter
  /// share it, and `prepare` and `macs` are only called once it has passed.
  Types (*infer)(const OpView&) = nullptr;
  /// Runs again when an operand's type changes, or a value that it or `infer` asked for.
  Kernel (*prepare)(const OpView&) = nullptr;
  /// Multiply-accumulates. Null for operators that do none.
  int64_t (*macs)(const OpView&) = nullptr;
};

}  // namespace cs
