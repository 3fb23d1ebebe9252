#pragma once

#include "core/ir/model.h"

// The one way in which a user's model gets into a file.

namespace cs {

struct SaveOptions {
  /// Whether ONE's source and operator tables go into the file.
  bool keepsOrigins = true;
  /// The user has agreed to what SavePlan::objection says.
  bool overwrites = false;
};

struct SavePlan {
  /// As it will be written.
  Model model;
  std::string path;
  SaveOptions options;
  /// What to tell the user first: what is dropped, moved or mended, and what will run differently
  /// or not at all.
  std::vector<std::string> notices{};
  /// What would be lost for good with the file that is replaced; empty if nothing would.
  std::string objection{};
};

/// Writes nothing. Throws if the extension picks no format.
SavePlan planSave(Model model, const std::string& path, const SaveOptions& options = {});

/// Replaces the file atomically. Throws if the format cannot express the model, or if there is an
/// objection and the options do not overrule it.
void carryOut(const SavePlan& plan);

/// Once it is carried out: if a .tflite has come out larger than its source and holds the origin
/// tables, a line that says so; else empty.
std::string remarkOnOrigins(const SavePlan& plan);

}  // namespace cs
