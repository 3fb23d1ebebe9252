#pragma once

#include "core/base/function_ref.h"
#include "core/passes/rewriter.h"

// Patterns are written as calls, and serve both to match and to sketch a pass:
//
//     ADD+(conv=CONV_2D!(x, #filter), #shift)
//
//     x        any tensor; where a name is repeated, the same one
//     #c       a constant; "#..." makes every operand from there on one
//     0.5      a constant with one element, of that value
//     A|B(…)   either operator, with at least these operands; ANY is every operator, and
//              CUSTOM:Name a custom one. The operands of ADD, MUL and the like may swap.
//     n=…      names the tensor, and through it the operator
//     {a; b}   either; the whole pattern needs no braces
//     $part    what follows "$part:" at the end of the pattern
//
// An operator must have no fused activation, and must not requantize while it moves data. After its
// name, "+" allows an activation that clamps, "*" allows both, and "!" demands that nothing else
// reads its result.

namespace cs {

struct Term {
  enum class Kind : uint8_t { Tensor, Constant, Number, Operator, Choice };

  Kind kind = Kind::Tensor;
  /// What the tensor is bound to. May be empty.
  std::string_view name{};
  /// As written: the number, or the operators without their marks.
  std::string_view text{};
  double number = 0;
  /// With the custom code. Empty for ANY.
  std::vector<std::pair<Op, std::string_view>> operators{};
  bool mayClamp = false;
  bool isUnchecked = false;
  bool hasOneReader = false;
  /// The operands, or the choices.
  std::vector<Term> parts{};
};

/// The text must outlive the term. Throws if it is malformed. Unless it `isStrict`, a name that is
/// no opcode is taken for a custom one.
Term parsePattern(std::string_view text, bool isStrict = false);

/// Whether the operator is one that the pattern can end in.
bool canEndIn(const Term& pattern, Op code, std::string_view customCode);

using Bindings = std::vector<std::pair<std::string_view, TensorId>>;

/// Finds the ways in which a pattern ends in a node.
class Matcher {
 public:
  Matcher(const Rewriter& graph, const RewriterNode& root) : graph_(graph), root_(root) {}

  /// Offers each match to `accept`, until that returns true.
  bool search(const Term& pattern, FunctionRef<bool(const Bindings&)> accept);
  /// Where the attempt that came furthest failed.
  std::string mismatch() const;

 private:
  enum class Fault : uint8_t { Differs, Invalid, HasState, Activation, Requantizes, Shared };
  using Next = FunctionRef<bool()>;

  bool match(const Term& term, TensorId tensor, const RewriterNode* node, Next next);
  bool matchOperator(const Term& term, TensorId tensor, const RewriterNode* node, Next next);
  bool matchOperands(const Term& term, const RewriterNode& node, size_t index, bool isSwapped,
                     Next next);
  bool bind(const Term& term, TensorId tensor, Next next);
  bool reject(Fault fault, const Term& term, TensorId tensor, const RewriterNode* node);

  const Rewriter& graph_;
  const RewriterNode& root_;
  Bindings bindings_;
  int progress_ = 0;
  struct {
    int score = -1;
    Fault fault = Fault::Differs;
    const Term* term = nullptr;
    TensorId tensor = kNoTensor;
    const RewriterNode* node = nullptr;
  } best_;
};

}  // namespace cs
