#include "core/passes/target_guard.h"

#include "core/passes/draft_surroundings.h"
#include "core/targets/target.h"
#include "core/targets/tflite.h"

namespace cs {
namespace {

/// With the version that the operator will be stored with.
Objections objectionsTo(const Node& node, const Surroundings& around, const Rewriter& rewriter,
                        NodeId id) {
  if (id != kNoNode && !rewriter.problem(id).empty()) return {};
  const OperatorUse use{node, around};
  return tflite::objectionsTo(use, rewriter.versionFor(id, use));
}

/// The first objection of kernels other than those that had one before.
std::string firstNew(const Objections& objections, KernelSets before, const Node& node) {
  for (const auto& [sets, reason] : objections.list()) {
    if ((sets & ~before) == 0) continue;
    return fmt::format("TFLite could not run the {} any more{}: {}", operatorName(node),
                       describeKernels(sets & ~before), reason);
  }
  return {};
}

}  // namespace

TargetGuard::TargetGuard(const Rewriter& rewriter, const PassSettings& settings)
    : rewriter_(rewriter),
      isActive_(settings.target.value_or(rewriter.model().format) == Format::Tflite),
      keepsResizing_(!settings.hasFixedShapes) {}

std::string TargetGuard::objectionTo(const PassDef& pass, const Edit& edit,
                                     const Edit::Effect& effect) {
  if (!isActive_) return {};
  // A pass that brings in Circle's operators is asked for by name, and says what it costs.
  std::string reason = pass.circleOnly.empty() ? refusalOf(edit, effect) : "";
  if (reason.empty() && keepsResizing_) {
    if (!resizings_) resizings_.emplace(rewriter_);
    const std::string broken = resizings_->brokenBy(edit, effect);
    if (!broken.empty() && pass.circleOnly.empty())
      reason = fmt::format("the model would be wrong once {}, unless shapes are fixed", broken);
  }
  if (!reason.empty() && !heldBack_.contains(pass.name)) {
    heldBack_[pass.name] = fmt::format("{} was held back at '{}': {}", pass.name,
                                       nodeName(rewriter_.graph(), edit.root()), reason);
  }
  return reason;
}

std::string TargetGuard::refusalOf(const Edit& edit, const Edit::Effect& effect) const {
  const DraftSurroundings before(rewriter_);
  const DraftSurroundings after(edit, effect);
  const auto refusers = [&](NodeId id) {
    return objectionsTo(*rewriter_.node(id), before, rewriter_, id).kernels();
  };
  std::vector<const RewriterNode*> affected;
  for (const RewriterNode& node : after.changed()) affected.push_back(&node);
  // Whether XNNPACK keeps weights as float16 depends on all who read them.
  const auto addOtherReaders = [&](const Node& node) {
    std::vector<TensorId> touched = node.inputs;
    touched.push_back(node.output());
    for (const TensorId id : touched) {
      if (id == kNoTensor || before.staysFloat16(id) == after.staysFloat16(id)) continue;
      for (const Node* reader : after.readers(id))
        affected.push_back(static_cast<const RewriterNode*>(reader));
    }
  };
  for (const RewriterNode& node : after.changed()) addOtherReaders(node);
  for (const NodeId id : effect.removed) addOtherReaders(*rewriter_.node(id));

  for (const RewriterNode* node : affected) {
    const Objections objections = objectionsTo(*node, after, rewriter_, node->id);
    if (objections.kernels() == 0) continue;
    KernelSets excused = node->id == kNoNode ? 0 : refusers(node->id);
    for (const NodeId id : effect.removed) excused |= refusers(id);
    if (std::string reason = firstNew(objections, excused, *node); !reason.empty()) return reason;
  }
  return {};
}

std::string TargetGuard::objectionTo(FunctionRef<void()> change) {
  const auto forEachNode = [&](FunctionRef<void(const Objections&, const Node&)> visit) {
    const DraftSurroundings around(rewriter_);
    for (NodeId id = 0; isActive_ && id < rewriter_.nodeCount(); ++id) {
      if (const Node* node = rewriter_.node(id))
        visit(objectionsTo(*node, around, rewriter_, id), *node);
    }
  };
  KernelSets before = 0;
  forEachNode([&](const Objections& objections, const Node&) { before |= objections.kernels(); });
  change();
  resizings_.reset();
  std::string reason;
  forEachNode([&](const Objections& objections, const Node& node) {
    if (reason.empty()) reason = firstNew(objections, before, node);
  });
  return reason;
}

}  // namespace cs
