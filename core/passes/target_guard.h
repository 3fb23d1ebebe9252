#pragma once

#include "core/base/function_ref.h"
#include "core/passes/pass.h"
#include "core/passes/resizings.h"
#include "core/targets/objections.h"

namespace cs {

/// Keeps passes from turning a graph that TFLite ran into one that it refuses or gets wrong, or
/// whose inputs can no longer be resized. It lets everything through for a Circle file.
class TargetGuard {
 public:
  TargetGuard(const Rewriter& rewriter, const PassSettings& settings);

  /// Why the edit must not be applied; empty if it may.
  std::string objectionTo(const PassDef& pass, const Edit& edit, const Edit::Effect& effect);

  /// For a change that is no Edit: runs it, and says why it must be undone; empty if it may stay.
  std::string objectionTo(FunctionRef<void()> change);

  /// For each pass that has been held back: where first, and why.
  const std::map<std::string_view, std::string>& heldBack() const { return heldBack_; }

 private:
  std::string refusalOf(const Edit& edit, const Edit::Effect& effect) const;

  const Rewriter& rewriter_;
  bool isActive_;
  bool keepsResizing_;
  /// Worked out for the first edit.
  std::optional<Resizings> resizings_;
  std::map<std::string_view, std::string> heldBack_;
};

}  // namespace cs
