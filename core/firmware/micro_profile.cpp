// TFLite Micro runs each subgraph in the file's order, and logs an operator before those of the
// subgraphs that it calls. Which branch was taken and how often a loop went round is not logged, so
// all the ways that fit the events so far are followed at once.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/firmware/profile_matching.h"
#include "core/ir/schema.h"

namespace cs {
namespace {

constexpr size_t kMostWays = 1024;
/// Ticks become seconds only if the log tells their rate to this share.
constexpr double kRateUncertainty = 0.01;

/// An operator, after those that have called it.
using Place = std::vector<NodeRef>;

const Node& nodeAt(const Model& model, NodeRef node) {
  return model.graphs[node.graph].nodes[node.node];
}

Place entering(Place place, int64_t graph) {
  place.push_back({static_cast<int32_t>(graph), 0});
  return place;
}

Place after(Place place) {
  ++place.back().node;
  return place;
}

bool startsInference(const Place& place) { return place == Place{{0, 0}}; }

/// Where a run can go once it has come to the end of a subgraph.
std::vector<Place> leaving(const Model& model, Place place) {
  const int32_t left = place.back().graph;
  place.pop_back();
  if (place.empty()) return {entering(place, 0)};
  const Node& caller = nodeAt(model, place.back());
  if (caller.code != Op::While) return {after(place)};
  const std::vector<SubgraphCall> calls = subgraphsOf(caller);
  const int64_t condition = calls.at(0).graph;
  if (left != condition) return {entering(place, condition)};
  return {entering(place, calls.at(1).graph), after(place)};
}

/// The operators that can start next.
std::vector<Place> successorsOf(const Model& model, const Place& place) {
  const Node& node = nodeAt(model, place.back());
  std::vector<Place> open;
  for (const SubgraphCall& call : subgraphsOf(node)) {
    if (call.role != "body") open.push_back(entering(place, call.graph));
  }
  if (open.empty() || node.code == Op::CallOnce) open.push_back(after(place));
  std::vector<Place> successors;
  std::set<Place> seen;
  while (!open.empty()) {
    const Place next = std::move(open.back());
    open.pop_back();
    if (!seen.insert(next).second) continue;
    if (next.back().node < std::ssize(model.graphs[next.back().graph].nodes)) {
      successors.push_back(next);
    } else {
      std::ranges::move(leaving(model, next), std::back_inserter(open));
    }
  }
  return successors;
}

/// One way to read the events up to one of them.
struct Way {
  Place place;
  /// Among the ways of the event before.
  size_t previous = 0;
  /// Whether several of those lead here.
  bool isAmbiguous = false;
};

std::vector<Way> waysOn(const Model& model, const std::vector<Way>& ways, const MicroEvent& event) {
  std::vector<Way> next;
  std::string expected = "no more operators";
  for (size_t previous = 0; previous < std::max<size_t>(ways.size(), 1); ++previous) {
    for (Place& place : ways.empty() ? std::vector<Place>{entering({}, 0)}
                                     : successorsOf(model, ways[previous].place)) {
      expected = nodeLabel(model, place.back());
      if (profilerTag(nodeAt(model, place.back())) != event.tag) continue;
      if (event.number == 0 && !startsInference(place)) continue;
      const auto same = std::ranges::find(next, place, &Way::place);
      if (same == next.end()) {
        next.push_back({std::move(place), previous});
      } else {
        same->isAmbiguous = true;
      }
    }
  }
  require(!next.empty(),
          "it is the profile of another model: line {} {} {}, where this model goes on with {}",
          event.line, event.number == 0 ? "starts anew with" : "has", event.tag,
          printable(expected));
  require(next.size() <= kMostWays, "line {}: too many branches of the model fit it", event.line);
  return next;
}

/// Leaves out what the firmware has timed beside the operators.
std::vector<MicroEvent> operatorEvents(const Model& model, const std::vector<MicroEvent>& all,
                                       std::vector<std::string>& notices) {
  std::set<std::string> types;
  for (const Enumerator& builtin : opcodeNames()) types.emplace(builtin.name);
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) types.insert(profilerTag(node));
  }
  std::vector<MicroEvent> events;
  std::vector<std::string> others;
  for (const MicroEvent& event : all)
    types.contains(event.tag) ? events.push_back(event) : others.push_back(event.tag);
  require(!events.empty(), "it is the profile of another model: line {} has {}, which this lacks",
          all[0].line, all[0].tag);
  sortUnique(others);
  if (!others.empty())
    notices.push_back("events that are no operators of the model are left out: " + join(others));
  return events;
}

/// A capture may begin within an inference. LogCsv's numbers tell where the next one starts.
size_t firstWholeInference(const Model& model, const std::vector<MicroEvent>& events) {
  const auto first = std::ranges::find(events, 0, &MicroEvent::number);
  if (first != events.end()) return first - events.begin();
  const std::vector<Node>& nodes = model.graphs[0].nodes;
  if (model.graphs.size() > 1) return 0;
  for (size_t cut = 0; cut < nodes.size() && cut + 2 * nodes.size() <= events.size(); ++cut) {
    size_t fit = 0;
    while (fit < cut + nodes.size() &&
           events[fit].tag == profilerTag(nodes[(nodes.size() - cut + fit) % nodes.size()])) {
      ++fit;
    }
    if (fit == cut + nodes.size()) return cut;
  }
  return 0;
}

/// The place of each event of the whole inferences. A part of one may follow several.
std::vector<Place> placesOf(const Model& model, std::span<const MicroEvent> events,
                            std::vector<std::string>& notices) {
  std::vector<std::vector<Way>> ways(1);
  for (const MicroEvent& event : events) ways.push_back(waysOn(model, ways.back(), event));
  const auto endsInference = [&](const Way& way) {
    return std::ranges::any_of(successorsOf(model, way.place), startsInference);
  };
  const int64_t ends = std::ranges::count_if(ways.back(), endsInference);
  size_t chosen =
      ends == 0 ? 0 : std::ranges::find_if(ways.back(), endsInference) - ways.back().begin();
  bool isAmbiguous = ends > 1;
  std::vector<Place> places(events.size());
  for (size_t index = events.size(); index > 0; --index) {
    Way& way = ways[index][chosen];
    places[index - 1] = std::move(way.place);
    isAmbiguous |= way.isAmbiguous;
    chosen = way.previous;
  }
  if (isAmbiguous) {
    notices.emplace_back(
        "the log does not tell apart subgraphs with the same types of operators, so a time may "
        "belong to its twin in another");
  }
  if (ends > 0) return places;
  require(std::ranges::count_if(places, startsInference) > 2,
          "it is the profile of another model, or cut short: it ends on line {} with {}, which "
          "does not end an inference",
          events.back().line, printable(nodeLabel(model, places.back().back())));
  while (!startsInference(places.back())) places.pop_back();
  places.pop_back();
  notices.emplace_back("the last inference is cut short, and is left out");
  return places;
}

/// Each event's milliseconds are its ticks over the rate, rounded down, and so bound the rate.
std::optional<double> ticksPerSecond(std::span<const MicroEvent> events) {
  double least = 0;
  double most = INFINITY;
  for (const MicroEvent& event : events) {
    if (!event.milliseconds || *event.milliseconds < 0) return std::nullopt;
    least = std::max(least, 1000 * event.ticks / (*event.milliseconds + 1));
    if (*event.milliseconds > 0) most = std::min(most, 1000 * event.ticks / *event.milliseconds);
  }
  // A port that does not know its rate prints as if it were one tick in a second.
  const bool isKnown = least > 1 && std::abs(most - least) <= 2 * kRateUncertainty * least;
  return isKnown ? std::optional((least + most) / 2) : std::nullopt;
}

}  // namespace

DeviceProfile matchMicroEvents(const Model& model, const std::vector<MicroEvent>& events) {
  require(!model.graphs[0].nodes.empty(), "the model has no operators");
  DeviceProfile profile{.profiler = DeviceProfile::Profiler::Micro};
  const std::vector<MicroEvent> ofOperators = operatorEvents(model, events, profile.notices);
  const auto whole = std::span(ofOperators).subspan(firstWholeInference(model, ofOperators));
  if (whole.size() < ofOperators.size())
    profile.notices.emplace_back("the first inference lacks its start, and is left out");
  const std::vector<Place> places = placesOf(model, whole, profile.notices);
  require(std::ranges::any_of(whole, [](const MicroEvent& event) { return event.ticks > 0; }),
          "every operator took 0 ticks, so the firmware's GetCurrentTimeTicks reads no timer");

  for (size_t index = 0; index < places.size(); ++index) {
    const Place& place = places[index];
    profile.times[place.back()] += whole[index].ticks;
    if (place.size() > 1) profile.times[place[place.size() - 2]] -= whole[index].ticks;
  }
  const int64_t inferences = std::ranges::count_if(places, startsInference);
  if (inferences > 1)
    profile.notices.push_back(fmt::format("times are the mean of {} inferences", inferences));
  const std::optional<double> rate = ticksPerSecond(whole);
  profile.unit = rate ? TimeUnit::Seconds : TimeUnit::Ticks;
  for (auto& [node, time] : profile.times)
    time = std::max(time, 0.0) / static_cast<double>(inferences) / rate.value_or(1);
  return profile;
}

}  // namespace cs
