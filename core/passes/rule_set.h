#pragma once

#include <functional>

#include "core/base/error.h"
#include "core/passes/draft.h"
#include "core/passes/pass.h"

// Passes that a user has written, in whatever language.

namespace cs {

/// A user's rule has failed. Unlike another Error, it does not decline the match but ends the work.
class RuleFailure : public Error {
 public:
  using Error::Error;
};

struct RuleScript {
  std::string name;
  std::string summary;
  std::string pattern;
  /// As a frame of a traceback: `File "/rules.py", line 3, in name`.
  std::string place;
  bool changesValues = false;
  /// It goes over the graph once, and so may leave what it matches.
  bool runsOnce = false;
  /// Drafts the rewrite of the match, or returns why not. It may be bound to one thread.
  std::function<std::optional<std::string>(const Match&, Draft&)> draft;
};

/// The rules of one file, as passes.
class RuleSet {
 public:
  /// The path is empty if they are from no file. Throws if a pattern is malformed, or a name taken.
  RuleSet(std::string path, std::vector<RuleScript> scripts);
  RuleSet(const RuleSet&) = delete;
  RuleSet& operator=(const RuleSet&) = delete;
  ~RuleSet() = default;

  const std::string& path() const { return path_; }
  Passes passes() const;
  /// Throws, with the names, if there is none.
  const PassDef& find(std::string_view name) const;

 private:
  std::string path_;
  std::vector<RuleScript> scripts_;
  std::vector<PassDef> passes_;
};

using RulesPtr = std::shared_ptr<const RuleSet>;

/// Throws a RuleFailure whose message leads to the rule's line.
[[noreturn]] void failRule(const PassDef& pass, std::string_view reason);

}  // namespace cs
