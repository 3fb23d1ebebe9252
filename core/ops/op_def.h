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

// In `cs` itself, this operator| would hide those that Qt declares globally.
namespace flags {

/// Code outside the table asks for these, and keeps no list of opcodes.
enum class Trait : uint16_t {
  None = 0,
  /// Results are elements of the data operands. Where their quantization differs, TFLite copies
  /// the stored values, while ONE rescales them.
  MovesData = 1 << 0,
  /// Reads or changes state that outlives the operator, so it runs even if nothing uses its
  /// results, in the file's order, and is never folded.
  HasState = 1 << 1,
  /// Has no state, but passes neither fold nor merge it: a file could not hold its result, or holds
  /// it compressed on purpose.
  StaysAsWritten = 1 << 2,
  /// The interpreter runs its subgraphs; it has no kernel of its own.
  CallsSubgraphs = 1 << 3,
  /// Each result element depends only on the operands' elements at its position.
  Elementwise = 1 << 4,
  /// Its two operands can change places.
  Commutes = 1 << 5,
  /// Only changes how its first operand is stored, laid out or bordered. Converters add and remove
  /// these.
  Adapts = 1 << 6,
  /// Gives the same real numbers in another element type or scale.
  Reencodes = 1 << 7,
  /// Of a constant, it gives the weights that the constant stands for.
  DecodesWeights = 1 << 8,
  /// The result lies in a range that is the same for any input.
  HasFixedRange = 1 << 9,
  /// Each result element is a sum of products of the data and the weights, plus the bias.
  IsLinearLayer = 1 << 10,
  /// A positive factor on an index of its first operand's last axis comes out as the same factor on
  /// its result's, if that axis keeps its length.
  PassesChannelFactors = 1 << 11,
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

}  // namespace flags

using flags::Trait;

/// What the integer kernels of TFLite ask of a result's scale.
enum class Scaling : uint8_t {
  /// Any will do.
  Free,
  /// The data operands and the results have one scale and zero point, as in every operator that
  /// moves data.
  Shared,
  /// It spans 0 to 1, -1 to 1, or -16 to 0.
  Unit,
  SignedUnit,
  LogUnit,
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
  /// The operands' roles, separated by spaces. "value?" may be absent, and "input..." repeats. A
  /// sign gives any kind but data: "*filter" is weights, "+bias" a bias, "#axis" an index and
  /// "@state" a state.
  std::string_view inputs = "input";
  std::string_view outputs = "output";
  Trait traits = Trait::None;
  /// Checks the operands and gives the outputs' types. Validation, passes and the interpreter
  /// share it, and `prepare` and `macs` are only called once it has passed.
  Types (*infer)(const OpView&) = nullptr;
  /// Runs again when an operand's type changes, or a value that it or `infer` asked for.
  Kernel (*prepare)(const OpView&) = nullptr;
  /// Multiply-accumulates. Null for operators that do none.
  int64_t (*macs)(const OpView&) = nullptr;
  Scaling scaling = Scaling::Free;
};

constexpr OpDef withTraits(OpDef def, Trait more) {
  def.traits = def.traits | more;
  return def;
}

constexpr OpDef withScaling(OpDef def, Scaling scaling) {
  def.scaling = scaling;
  return def;
}

}  // namespace cs
