#pragma once

#include "widgets/graph/scene.h"

namespace cs {

/// Writes the whole diagram as the PNG, SVG or PDF that the extension asks for, atomically. A PNG
/// has two pixels to the unit, or fewer if it would be huge; a long PDF has several pages. Any
/// thread may call it.
void exportDiagram(const Diagram& diagram, const Marks& marks, const Theme& theme,
                   const std::string& path);

}  // namespace cs
