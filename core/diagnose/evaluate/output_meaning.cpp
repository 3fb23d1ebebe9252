#include "core/diagnose/evaluate/output_meaning.h"

#include <algorithm>

#include "core/analysis/labels.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/format/port_metadata.h"
#include "core/inputs/input_images.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

using enum ResultForm;

/// A map with a shorter side is a list of something else.
constexpr int64_t kShortestSide = 8;

/// Each `as…` sets the meaning up for its form, and says whether the output can have it. Unless the
/// form was chosen, the model must speak for it too.
class Interpretation {
 public:
  Interpretation(const Model& model, int32_t index, std::vector<std::string> names, bool isChosen)
      : model_(model),
        index_(index),
        graph_(model.graphs[index]),
        topology_(graph_),
        names_(std::move(names)),
        isChosen_(isChosen) {
    for (size_t i = graph_.inputs.size(); i-- > 0;) {
      if (const auto axes = pictureAxes(graph_.tensors[graph_.inputs[i]].type.shape))
        blank_ = {.picture = i, .width = axes->width, .height = axes->height};
    }
  }

  std::optional<OutputMeaning> as(ResultForm form) {
    for (size_t output = 0; output < graph_.outputs.size(); ++output) {
      if (!isNumeric(typeOf(output).dtype) || !isSaneShape(typeOf(output).shape)) continue;
      const Node* maker = makerOf(output);
      meaning_ = blank_;
      meaning_.form = form;
      meaning_.output = output;
      meaning_.isProbability = maker && (maker->code == Op::Softmax || maker->code == Op::Logistic);
      meaning_.classNames = namesFor(output);
      dims_ = typeOf(output).shape;
      std::erase(dims_, 1);
      if (form == Boxes       ? asBoxes()
          : form == Keypoints ? asKeypoints()
          : form == Classes   ? asClasses()
                              : form == Values || asMap(form))
        return meaning_;
    }
    return std::nullopt;
  }

 private:
  const TensorType& typeOf(size_t output) const {
    return graph_.tensors[graph_.outputs[output]].type;
  }

  /// A column has a number for each anchor or step, and so is no one answer.
  bool isRow() const { return dims_.empty() || typeOf(meaning_.output).dim(-1) == dims_[0]; }

  /// Past the operators that only convert or reshape.
  TensorId sourceOf(size_t output) const {
    TensorId id = graph_.outputs[output];
    for (size_t steps = 0; steps < graph_.nodes.size(); ++steps) {
      const NodeId node = topology_.producer(id);
      if (node == kNoNode || !operatorOf(graph_.nodes[node]).has(Trait::Adapts)) break;
      id = graph_.nodes[node].input(0);
    }
    return id;
  }
  const Node* makerOf(size_t output) const {
    const NodeId node = topology_.producer(sourceOf(output));
    return node == kNoNode ? nullptr : &graph_.nodes[node];
  }

  std::vector<std::string> namesFor(size_t output) const {
    return names_.empty()
               ? labelsFor(model_, {index_, graph_.outputs[output]}, typeOf(output).shape).names
               : names_;
  }

  std::string describedAs(size_t output) const try {
    return lowerCase(portMetadata(model_, {index_, graph_.outputs[output]}).name);
  } catch (const Error&) {
    return {};
  }

  /// TensorFlow 1 puts the classes before the scores, and TensorFlow 2 the scores before the boxes.
  std::optional<OutputMeaning::Detections> findDetections() const {
    const TensorType& boxes = typeOf(meaning_.output);
    if (boxes.rank() != 3 || boxes.dim(2) != 4) return std::nullopt;
    std::vector<size_t> lists;
    std::optional<size_t> count;
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      if (typeOf(i).shape == Shape{boxes.dim(0), boxes.dim(1)}) lists.push_back(i);
      if (typeOf(i).shape == Shape{1}) count = i;
    }
    if (lists.size() != 2 || !count) return std::nullopt;
    const bool isDescribed = !describedAs(lists[0]).empty();
    if (isDescribed ? describedAs(lists[0]).find("score") != std::string::npos
                    : lists[0] < meaning_.output)
      std::swap(lists[0], lists[1]);
    return OutputMeaning::Detections{lists[0], lists[1], *count};
  }

  /// The file need not declare the shapes of this operator's results.
  std::optional<OutputMeaning::Detections> resultsOf(const Node& detector) const {
    std::vector<size_t> places;
    for (const TensorId result : detector.outputs) {
      for (size_t i = 0; i < graph_.outputs.size(); ++i) {
        if (sourceOf(i) == result) places.push_back(i);
      }
    }
    if (places.size() != 4 || places[0] != meaning_.output) return std::nullopt;
    return OutputMeaning::Detections{places[1], places[2], places[3]};
  }

  bool asBoxes() {
    const Node* maker = makerOf(meaning_.output);
    meaning_.detections = maker && maker->isCustom("TFLite_Detection_PostProcess")
                              ? resultsOf(*maker)
                              : findDetections();
    if (meaning_.detections) {
      meaning_.classNames = namesFor(meaning_.detections->classes);
      return true;
    }
    const TensorType& rows = typeOf(meaning_.output);
    if (dims_.size() > 2 || rows.rank() == 0 || rows.dim(-1) < 4) return false;
    return isChosen_ ||
           (meaning_.picture && rows.dim(-1) > 4 && maker && maker->code == Op::Concatenation &&
            graph_.hasTensor(maker->input(0)) && graph_.tensors[maker->input(0)].type.rank() > 0 &&
            graph_.tensors[maker->input(0)].type.dim(-1) == 4);
  }

  bool asKeypoints() {
    constexpr int64_t kFewestPoints = 10;
    if (!isChosen_ && (!meaning_.picture || !meaning_.classNames.empty())) return false;
    if (dims_.size() == 2 && dims_[1] <= 3) {
      meaning_.pointStride = dims_[1];
      meaning_.hasScoredPoints = dims_[1] == 3;
      return isChosen_ || dims_[0] >= kFewestPoints;
    }
    if (dims_.size() != 1 || (!isChosen_ && !isRow())) return false;
    // Where the same points come in three dimensions too, these have two more numbers each.
    bool hasFive = false;
    for (size_t i = 0; i < graph_.outputs.size(); ++i)
      hasFive |= isSaneShape(typeOf(i).shape) && 5 * typeOf(i).count() == 3 * dims_[0];
    meaning_.pointStride = hasFive ? 5 : dims_[0] % 3 == 0 ? 3 : 2;
    if (dims_[0] % meaning_.pointStride != 0) return false;
    // A classifier has one output, and a landmark model another for whether there is anything.
    return isChosen_ ||
           (!meaning_.isProbability && graph_.outputs.size() > 1 && meaning_.pointStride > 2 &&
            dims_[0] >= kFewestPoints * meaning_.pointStride);
  }

  bool asMap(ResultForm form) {
    if (dims_.size() != 2 && dims_.size() != 3) return false;
    const TensorType& type = typeOf(meaning_.output);
    const std::optional<ImageAxes> axes = pictureAxes(type.shape);
    const bool isImage = axes.has_value();
    meaning_.classCount = dims_.size() == 3 ? dims_[2] : holdsReals(type) ? 2 : 0;
    if (isChosen_) return form == Mask || isImage;
    if (!meaning_.picture || (type.rank() != 4 && holdsReals(type))) return false;
    if (form == Picture) return isImage && std::min(axes->height, axes->width) >= kShortestSide;
    return std::min(dims_[0], dims_[1]) >= kShortestSide &&
           (meaning_.isProbability || !holdsReals(type) || !isImage);
  }

  bool asClasses() {
    const TensorType& type = typeOf(meaning_.output);
    if (dims_.size() > 1 || (!isChosen_ && !isRow())) return false;
    const Node* maker = makerOf(meaning_.output);
    const bool isIndex = dims_.empty() && !holdsReals(type);
    meaning_.classCount = isIndex ? 0 : std::max<int64_t>(type.count(), 2);
    meaning_.isGuess = !isChosen_ && !meaning_.isProbability && meaning_.classNames.empty() &&
                       !(maker && maker->code == Op::ArgMax);
    // One that is as large as an input restores it.
    const auto isAsLarge = [&](TensorId id) {
      return isSaneShape(graph_.tensors[id].type.shape) &&
             graph_.tensors[id].type.count() == type.count();
    };
    if (!isChosen_ && !dims_.empty() && meaning_.classNames.empty() &&
        !(maker && maker->code == Op::Softmax) && std::ranges::any_of(graph_.inputs, isAsLarge))
      return false;
    return !meaning_.isGuess || (!dims_.empty() && holdsReals(type));
  }

  const Model& model_;
  int32_t index_;
  const Graph& graph_;
  Topology topology_;
  std::vector<std::string> names_;
  bool isChosen_;
  OutputMeaning blank_;
  OutputMeaning meaning_;
  /// Of the output in question, without the ones.
  Shape dims_;
};

}  // namespace

const std::vector<std::string>& resultFormNames() {
  static const std::vector<std::string> names{"classes", "boxes",   "keypoints",
                                              "mask",    "picture", "values"};
  return names;
}

std::optional<ResultForm> findResultForm(const std::string& word) {
  if (word.empty()) return std::nullopt;
  const auto found = std::ranges::find(resultFormNames(), word);
  require(found != resultFormNames().end(), "the form is one of {}, not '{}'",
          join(resultFormNames()), printable(word));
  return static_cast<ResultForm>(found - resultFormNames().begin());
}

std::string OutputMeaning::nameOfClass(int64_t index) const {
  if (index < 0) return "nothing";
  return index < std::ssize(classNames) && !classNames[index].empty() ? classNames[index]
                                                                      : std::to_string(index);
}

OutputMeaning interpretOutputs(const Model& model, int32_t graph,
                               std::vector<std::string> classNames,
                               std::optional<ResultForm> chosen) {
  const Graph& entry = model.graphs[graph];
  for (const std::vector<TensorId>& ports : {entry.inputs, entry.outputs}) {
    for (const TensorId id : ports)
      require(entry.hasTensor(id), "its tensor {} does not exist", id);
  }
  Interpretation outputs(model, graph, std::move(classNames), chosen.has_value());
  for (const ResultForm form : {Boxes, Keypoints, Mask, Picture, Classes, Values}) {
    if (chosen && form != chosen) continue;
    if (std::optional<OutputMeaning> meaning = outputs.as(form)) return *std::move(meaning);
  }
  fail("no output has the shape of {}",
       chosen ? (chosen == Mask || chosen == Picture ? "a " : "") + nameOf(*chosen) : "numbers");
}

OutputMeaning interpretOutputsLike(const Model& model, int32_t graph, const OutputMeaning& other) {
  OutputMeaning meaning = interpretOutputs(model, graph, other.classNames);
  if (meaning.form != other.form)
    meaning = interpretOutputs(model, graph, other.classNames, other.form);
  require(meaning.form != Classes || meaning.classCount == other.classCount ||
              std::min(meaning.classCount, other.classCount) == 0,
          "it has {} classes, and the model {}", meaning.classCount, other.classCount);
  return meaning;
}

}  // namespace cs
