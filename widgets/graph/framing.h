#pragma once

#include "core/diagram/diagram.h"
#include "widgets/graph/camera.h"
#include "widgets/graph/marks.h"

// Where to point the camera.

namespace cs {

/// In a lower one, as beside an open panel, the cards need all the room.
constexpr double kLowestRoomyView = 420;

/// Full size, or less in a low view.
double standardZoom(Flow flow, const QSizeF& size);

/// The whole graph if that is readable, and else its start at full size.
Camera openingCamera(const Diagram& diagram, const QSizeF& size);

/// For a new diagram of the same graph: keeps the toggled group, the selection or what is in the
/// middle of the view where it was on screen.
Camera heldStill(Camera camera, const Diagram& before, const Diagram& after, const Marks& marks,
                 int32_t toggledGroup);

/// Moves as little as shows the rectangle with some room around it, or centres it if it is far off.
Camera showing(Camera camera, const Rect& rect);

}  // namespace cs
