#pragma once

#include "core/diagram/pieces.h"

// Step 3 of layout.h.

namespace cs {

struct Strands {
  explicit Strands(const Pieces& graph);

  /// By piece. Strands are numbered from the heaviest.
  std::vector<int32_t> strandOf;
  /// By piece: where its axis lies if the strand's wires are to be straight.
  std::vector<double> offsets;
  int32_t count = 0;
  Buckets members;
};

}  // namespace cs
