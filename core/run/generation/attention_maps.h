#pragma once

#include "core/ir/value.h"

// Pictures of a generation under way.

namespace cs {

class Generation;
class LanguageModel;
class Replay;

/// The layers of the decode signature that weigh the cache: a softmax over its length, be it inside
/// a composite, or LiteRT's custom operator.
int64_t attentionLayers(const LanguageModel& model);

/// How much each token has attended to each, as [heads, tokens, tokens]. Rows are NaN that have not
/// run, or that the history has dropped. Empty if none is left.
Value attentionMap(const Replay& replay, int64_t layer);

struct CacheMap {
  std::vector<std::string> names;
  /// The root mean square at each place, as [caches, places]; NaN past a cache's end.
  Value sizes;
};
/// Of the caches that run along the tokens, as the turns that are done have left them.
CacheMap cacheMap(const Generation& generation);

}  // namespace cs
