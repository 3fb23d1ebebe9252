#pragma once

#include "core/workspace/session.h"

namespace cs {

constexpr std::string_view kWorkspaceExtension = ".circlescope";

/// What a workspace file holds, with absolute paths. docs/debugger.md gives the format.
struct WorkspaceFile {
  /// An operator or a tensor. If the model has changed, the name counts and not the index.
  struct Place {
    int32_t graph = 0;
    int32_t index = 0;
    std::string name;
  };
  struct SavedBreakpoint {
    Breakpoint breakpoint;
    std::optional<Place> node;
  };
  struct SavedCorrection {
    Place tensor;
    /// Among the reference's tensors; absent for a match that was removed.
    std::optional<Place> reference;
  };

  std::string model;
  std::string signature;
  InputRequest inputs;
  /// Why the image options were left at their defaults; empty if they were not.
  std::string imageProblem;
  int64_t record = 0;
  std::vector<SavedBreakpoint> breakpoints;
  std::vector<Place> pinned;
  std::string hooks;
  std::string metric;
  std::string rules;
  /// As `--form` has it; may be empty.
  std::string resultForm;
  ReferenceSource reference;
  std::vector<SavedCorrection> corrections;
  std::optional<Place> whatIf;
  std::optional<double> toleranceDb;
  /// As `--target` has it; may be empty.
  std::string target;
  /// As `--kernels` has them, and the bytes of `--arena`.
  std::string kernels = "reference";
  std::optional<int64_t> budget;

  /// The scripts and the expressions that opening it in full would run.
  std::vector<std::string> python() const;
};

/// Runs nothing and opens nothing else. Errors name the file.
WorkspaceFile readWorkspaceFile(const std::string& path);
/// Atomically, with paths relative to the file. Throws if the model has unsaved edits.
void writeWorkspaceFile(const SessionState& state, const std::string& path);

/// Opens the model, and restores as much of the rest as it can. Returns what it could not. Without
/// `runsPython`, no script is attached and Python breakpoints are disabled. The reference is read,
/// but nothing is compared.
std::vector<std::string> openWorkspace(Session& session, const WorkspaceFile& file,
                                       bool runsPython);

}  // namespace cs
