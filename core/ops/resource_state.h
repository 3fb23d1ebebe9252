#pragma once

#include <map>

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

/// What resource handles refer to, where random numbers go on, and what operators remember. It
/// lasts from run to run, and a copy is a cheap snapshot.
struct Resources {
  struct Table {
    Value values;
    /// From a key, as text, to its position in `values`.
    std::map<std::string, int64_t, std::less<>> positions;
  };

  /// Handles are numbered in the order that their names are first met.
  std::map<std::pair<std::string, std::string>, int32_t> handles;
  std::map<int32_t, Value> variables;
  std::map<int32_t, std::shared_ptr<const Table>> tables;
  /// A stream of random numbers goes by the tensor that it fills.
  std::map<TensorRef, uint64_t> randomBlocksDrawn;
  /// An operator's memory goes by its first result.
  std::map<TensorRef, Value> memories;
};

}  // namespace cs
