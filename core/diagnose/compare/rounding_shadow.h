#pragma once

#include "core/diagnose/compare/float_operator.h"
#include "core/run/observer.h"

namespace cs {

/// A value in float, three times. They share their bytes where nothing sets them apart.
struct Forecast {
  Value exact;
  /// With every tensor on the way kept within its range.
  Value clamped;
  /// And rounded too.
  Value noisy;
  /// Whether its operator's operands had no error, so that it has only its own.
  bool hasExactOperands = true;

  static Forecast ofExact(const Value& reals) { return {reals, reals, reals}; }
  /// `reals`, as a tensor holds them in `stored`.
  static Forecast ofStored(const Value& reals, const Value& stored);
};

/// Predicts rounding noise. Beside a run, it computes each operator in float: from exact operands,
/// and from ones that are clamped and rounded as their tensors are, with each weight dithered by
/// its step. Operators that have nothing to round cost nothing.
class RoundingShadow : public Observer {
 public:
  /// Whether the other side has rounded this constant in the same way.
  using IsShared = std::function<bool(const Value&)>;

  /// With `runsAgain`, it keeps its kernels and float weights from run to run.
  RoundingShadow(int32_t entry, IsShared isShared, bool runsAgain)
      : entry_(entry), isShared_(std::move(isShared)), runsAgain_(runsAgain) {}

  /// Of a value that the run has been given or has computed.
  Forecast of(const Value& real) const;
  /// Starts anew from here.
  void set(const Value& real, Forecast forecast);
  void clear();

  void afterOperator(const OperatorEvent& event) override;

 private:
  /// Values are known by their bytes, which follow them into subgraphs, variables and lists.
  using Key = std::pair<const std::byte*, int64_t>;
  struct Entry {
    Value real;
    Forecast forecast;
  };
  struct Step {
    FloatOperator exact;
    FloatOperator noisy;
    /// By operand.
    std::map<size_t, Forecast> constants{};
  };

  static Key keyOf(const Value& real) { return {real.bytes().data(), real.bytes().size()}; }
  bool involvesRounding(const OperatorEvent& event) const;
  Forecast operandOf(const OperatorEvent& event, size_t index, Step& step) const;
  void forgetEarlierIterations(TensorRef tensor, const Value& real);

  int32_t entry_;
  IsShared isShared_;
  bool runsAgain_;
  std::map<Key, Entry> entries_;
  std::map<NodeRef, Step> steps_;
  std::map<TensorRef, std::array<Key, 2>> lastValues_;
};

}  // namespace cs
