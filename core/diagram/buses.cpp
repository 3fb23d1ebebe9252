#include "core/diagram/buses.h"

#include <algorithm>
#include <cmath>

namespace cs {
namespace {

/// Further across, a curve is a slope that no screen shows whole.
constexpr double kWidestCurve = 2000;

double levelIn(const Hop& hop, double share) {
  return std::round(std::lerp(hop.bendTop, hop.bendBottom, share));
}

void putOnLevel(Hop& hop, double level) {
  hop.level = level;
  hop.bendTop = std::max(hop.bendTop, level - Hop::kTurn);
  hop.bendBottom = std::min(hop.bendBottom, level + Hop::kTurn);
}

/// On each side, the nearest hop reaches the shared end, and each other only the one before it.
void chain(std::span<Hop* const> bus, Point Hop::* shared, Point Hop::* own) {
  const double centre = (bus[0]->*shared).x;
  for (size_t i = 0; i < bus.size(); ++i) {
    Hop& hop = *bus[i];
    const bool isLeft = (hop.*own).x < centre;
    if (isLeft ? i + 1 == bus.size() : i == 0) continue;
    const double nearer = (bus[isLeft ? i + 1 : i - 1]->*own).x - centre;
    if ((nearer < 0) != isLeft || std::abs(nearer) < 2 * Hop::kTurn) continue;
    hop.*shared = {centre + nearer - std::copysign(Hop::kTurn, nearer), hop.level.value_or(0)};
    (shared == &Hop::from ? hop.bendTop : hop.bendBottom) = (hop.*shared).y;
    hop.endsAtBox &= shared == &Hop::from;
  }
}

void formBusesAt(std::span<Hop> hops, Point Hop::* shared, Point Hop::* own, double share) {
  std::vector<Hop*> curves;
  for (Hop& hop : hops) {
    if (!hop.level && std::abs(hop.to.x - hop.from.x) >= 1) curves.push_back(&hop);
  }
  const auto placeOf = [&](const Hop* hop) { return std::pair(hop->bendTop, (hop->*shared).x); };
  std::ranges::sort(curves, {},
                    [&](const Hop* hop) { return std::tuple(placeOf(hop), (hop->*own).x, hop); });
  int count = 0;
  for (auto first = curves.begin(), last = first; first != curves.end(); first = last) {
    last = std::find_if(first, curves.end(),
                        [&](Hop* hop) { return placeOf(hop) != placeOf(*first); });
    const std::span bus(first, last);
    if (bus.size() < kFewestOnABus) continue;
    const double level = levelIn(*bus[0], share + 0.06 * (count++ % 3));
    for (Hop* hop : bus) putOnLevel(*hop, level);
    chain(bus, shared, own);
  }
}

}  // namespace

void formBuses(std::span<Hop> hops) {
  formBusesAt(hops, &Hop::from, &Hop::to, 0.2);
  formBusesAt(hops, &Hop::to, &Hop::from, 0.68);
  for (Hop& hop : hops) {
    if (!hop.level && std::abs(hop.to.x - hop.from.x) > kWidestCurve)
      putOnLevel(hop, levelIn(hop, 0.38 + 0.06 * (hop.link % 5)));
  }
}

}  // namespace cs
