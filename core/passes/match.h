#pragma once

#include <any>

#include "core/base/error.h"
#include "core/passes/operations.h"
#include "core/passes/pass.h"
#include "core/passes/pattern.h"

namespace cs {

class TargetGuard;

/// What a rule gets: the tensors that its pattern named, and an edit to draft.
class Match : public Edit {
 public:
  Match(Rewriter& rewriter, const RewriterNode& root, const PassDef& pass, const Bindings& bindings,
        const PassSettings& settings, std::any& memory)
      : Edit(rewriter, root),
        pass_(pass),
        bindings_(bindings),
        settings_(settings),
        memory_(memory) {}

  const PassDef& pass() const { return pass_; }
  const Bindings& bindings() const { return bindings_; }

  /// kNoTensor if the choice that matched has no such name.
  TensorId operator[](std::string_view name) const;
  bool has(std::string_view name) const { return (*this)[name] != kNoTensor; }
  const RewriterNode& node(std::string_view name) const { return *graph().producer((*this)[name]); }
  Value value(std::string_view name) const { return graph().value((*this)[name]); }
  /// With -1 for unknown dimensions.
  Shape shape(std::string_view name) const { return graph().shape((*this)[name]); }
  TensorId result() const { return root().output(); }
  const PassSettings& settings() const { return settings_; }

  /// What a rule keeps from one node to the next, during one sweep over the graph.
  template <class T>
  T& memory() {
    return memory_.has_value() ? std::any_cast<T&>(memory_) : memory_.emplace<T>();
  }

  /// The two ways in which most rules end.
  Outcome become(RewriterNode node);
  Outcome become(TensorId value);

 private:
  const PassDef& pass_;
  const Bindings& bindings_;
  const PassSettings& settings_;
  std::any& memory_;
};

/// A pass with its pattern parsed.
class Rule {
 public:
  using Action = FunctionRef<void(Match&, const Edit::Effect&)>;

  explicit Rule(const PassDef& pass);

  const PassDef& pass() const { return *pass_; }
  bool canEndIn(const Node& node) const {
    return cs::canEndIn(pattern_, node.code, node.customCode);
  }
  void startSweep() { memory_.reset(); }

  /// Gives `action` the draft of the rewrite that ends in `root`, if there is one that the settings
  /// and the guard allow. Otherwise it returns false, and says why in `reason`, unless that is
  /// null.
  bool attempt(Rewriter& rewriter, const RewriterNode& root, const PassSettings& settings,
               TargetGuard& guard, Action action, std::string* reason = nullptr);

 private:
  const PassDef* pass_;
  const Term& pattern_;
  std::any memory_;
};

/// By how many bytes a rewrite that never worsens may let the constants grow for each operator that
/// it removes, which takes about as many in a file. It is enough for shapes and axes.
constexpr int64_t kConstantSlack = 64;

}  // namespace cs
