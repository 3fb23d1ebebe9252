#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/passes/edit_log.h"

namespace cs {

class Match;
class Rewriter;
struct PassDef;
struct RuleScript;

struct Outcome {
  /// Why the pass left the node alone; null if it drafted a rewrite.
  const char* declined = nullptr;
};
inline Outcome applied() { return {}; }
inline Outcome decline(const char* reason) { return {reason}; }

struct PassParameter {
  /// The option, without the dashes. That of a pass's own name takes the place of its flag.
  std::string_view name;
  std::string_view summary;
  /// What the value looks like; empty for a switch.
  std::string_view placeholder{};
  std::string_view fallback{};
  /// The value is a whole number, below a million.
  bool isCount = false;
};

struct PassSettings {
  /// By parameter. A switch is on if it is there.
  std::map<std::string, std::string, std::less<>> arguments{};
  /// The format that the result must fit, if that is decided.
  std::optional<Format> target{};
  /// No app will resize the inputs of the .tflite file, so rewrites may count on their shapes.
  bool hasFixedShapes = false;
  /// Declines each rewrite that adds operators, TRANSPOSEs or weights.
  bool neverWorsens = false;
  /// Declines each rewrite that makes an output the same tensor as an input or another output.
  bool keepsOutputNames = false;
  /// The passes that only a preset asks for.
  std::set<const PassDef*> implied{};
  /// Rewrites just the matches that end in these operators.
  std::optional<std::set<NodeRef>> only{};
  /// Stops after this many rewrites.
  int64_t rewriteLimit = INT64_MAX;

  /// Throws if an argument for the pass is not of its kind.
  void check(const PassDef& pass) const;
  /// The given value, or the parameter's fallback.
  std::string argument(const PassParameter& parameter) const;
  /// The same, split at commas.
  std::vector<std::string> list(const PassParameter& parameter) const;
  bool isOn(const PassParameter& parameter) const { return arguments.contains(parameter.name); }
};

/// When a pass runs. Those of Early, Main and Late stay on in the later two, until none matches.
enum class Stage : uint8_t {
  /// Once, at the start.
  Interface,
  /// Patterns that a smaller rewrite or a change of layout would hide.
  Early,
  /// Once over the graph.
  Layout,
  Main,
  /// Rewrites into other operators, which would hide what Main looks for.
  Late,
  /// Once, at the end: how weights are stored, and the inverses of fusions.
  Storage,
};

/// The sets that a pass is in.
enum Preset : uint8_t {
  kO1 = 1,
  kSimplify = 2,
  /// What circle2circle does with no option at all.
  kAlways = 4,
};

/// A match and an edit. The driver owns the rest: the order, dead nodes, origins and the log.
struct PassDef {
  /// The option, without the dashes. Where circle2circle has the pass, it has this name there.
  std::string_view name;
  std::string_view summary;
  /// In the notation of pattern.h.
  std::string_view pattern{};
  /// A sketch of the match, where the pattern makes a poor one, and of the result.
  std::string_view before{};
  std::string_view after;
  /// Drafts the rewrite of a match. An Error declines too, with its message.
  Outcome (*rewrite)(Match&) = nullptr;
  /// For what concerns no single operator. Returns the number of changes.
  int64_t (*rewriteGraph)(Rewriter&, const PassSettings&) = nullptr;
  Stage stage = Stage::Main;
  int presets = 0;
  bool isFloatOnly = false;
  /// It takes int16 too, but then drops a rounding and a clamp, which no preset may do.
  bool isFloatOnlyInPresets = false;
  /// On purpose, and by more than the rounding of float arithmetic.
  bool changesValues = false;
  /// What it brings in that a .tflite file cannot hold.
  std::string_view circleOnly{};
  std::span<const PassParameter> parameters{};
  /// The passes that run with it: those whose names start with one of these.
  std::span<const std::string_view> brings{};
  std::string_view family{};
  /// Null for a pass of the table.
  const RuleScript* script = nullptr;

  std::string_view sketchBefore() const { return before.empty() ? pattern : before; }
};

using Passes = std::vector<const PassDef*>;

/// The table that menus, flags, the manual and tests read, family by family.
const std::vector<PassDef>& allPasses();
/// Throws if there is none.
const PassDef& findPass(std::string_view name);
Passes passesIn(Preset preset);

}  // namespace cs
