#pragma once

#include "core/workspace/correspondence.h"
#include "core/workspace/session_state.h"

// How what the user has attached or selected gets from one version of a model to another.

namespace cs {

/// Between two versions that are neighbours.
Correspondence correspondenceOf(const std::vector<Version>& versions, int64_t from, int64_t to);

/// Without those that the other version has no place for.
Attachments follow(const Attachments& attachments, int32_t entryGraph, Correspondence& there);

/// To a version that had `earlier` when it was left. Those that could not come along return, and
/// those that did go back to the very places that they had.
Attachments followBack(const Attachments& attachments, const Attachments& earlier,
                       int32_t entryGraph, Correspondence& there, Correspondence& back);

/// A selection in `from`, in the current version of `state`.
Selection follow(Selection selection, const FactsPtr& from, const SessionState& state);

}  // namespace cs
