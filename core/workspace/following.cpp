#include "core/workspace/following.h"

#include <algorithm>
#include <utility>

namespace cs {
namespace {

/// Takes one attachment of any kind across a correspondence.
struct Follower {
  Correspondence& way;
  int32_t entryGraph;

  std::optional<Breakpoint> operator()(Breakpoint breakpoint) const {
    if (!breakpoint.node) return breakpoint;
    breakpoint.node = way.follow(*breakpoint.node);
    return breakpoint.node ? std::optional(breakpoint) : std::nullopt;
  }
  std::optional<TensorRef> operator()(TensorRef pin) const { return way.follow(pin); }
  std::optional<Correction> operator()(Correction correction) const {
    const std::optional<TensorRef> result = way.followResult({entryGraph, correction.tensor});
    return result ? std::optional(Correction{result->tensor, correction.reference}) : std::nullopt;
  }
  std::optional<NodeId> operator()(NodeId whatIf) const {
    const std::optional<NodeRef> node = way.follow(NodeRef{entryGraph, whatIf});
    return node ? std::optional(node->node) : std::nullopt;
  }
};

template <class T>
std::vector<T> followAll(const std::vector<T>& items, const std::vector<T>& earlier,
                         const Follower& there, const Follower& back) {
  std::vector<T> followed;
  const auto add = [&](const T& item) {
    if (std::ranges::count(followed, item) == 0) followed.push_back(item);
  };
  std::vector<std::optional<T>> became;
  for (const T& item : earlier) {
    if (!became.emplace_back(back(item))) add(item);
  }
  for (const T& item : items) {
    bool hasReturned = false;
    for (size_t i = 0; i < earlier.size(); ++i) {
      if (became[i] != item) continue;
      add(earlier[i]);
      hasReturned = true;
    }
    if (const std::optional<T> moved = hasReturned ? std::nullopt : there(item)) add(*moved);
  }
  return followed;
}

std::vector<NodeId> listOf(std::optional<NodeId> node) {
  return node ? std::vector{*node} : std::vector<NodeId>();
}

}  // namespace

Correspondence correspondenceOf(const std::vector<Version>& versions, int64_t from, int64_t to) {
  return {versions[from].facts->model(), versions[to].facts->model(),
          *versions[std::max(from, to)].logs,
          from < to ? Correspondence::Direction::Do : Correspondence::Direction::Undo};
}

Attachments follow(const Attachments& attachments, int32_t entryGraph, Correspondence& there) {
  return followBack(attachments, {}, entryGraph, there, there);
}

Attachments followBack(const Attachments& attachments, const Attachments& earlier,
                       int32_t entryGraph, Correspondence& there, Correspondence& back) {
  const Follower forth{there, entryGraph};
  const Follower home{back, entryGraph};
  const std::vector<NodeId> whatIf =
      followAll(listOf(attachments.whatIf), listOf(earlier.whatIf), forth, home);
  return {followAll(attachments.breakpoints, earlier.breakpoints, forth, home),
          followAll(attachments.pinned, earlier.pinned, forth, home),
          followAll(attachments.corrections, earlier.corrections, forth, home),
          whatIf.empty() ? std::nullopt : std::optional(whatIf.back())};
}

Selection follow(Selection selection, const FactsPtr& from, const SessionState& state) {
  const auto found = std::ranges::find(state.versions, from, &Version::facts);
  if (found == state.versions.end())
    return Correspondence(from->model(), state.facts()->model()).follow(selection);
  for (int64_t at = found - state.versions.begin(); at != state.version;) {
    const int64_t next = at + (at < state.version ? 1 : -1);
    selection = correspondenceOf(state.versions, std::exchange(at, next), next).follow(selection);
  }
  return selection;
}

}  // namespace cs
