#include <numeric>
#include <queue>

#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/real_operands.h"

namespace cs::ops {
namespace {

struct Box {
  static Box fromCorners(const float* c) {
    return {std::min(c[0], c[2]), std::min(c[1], c[3]), std::max(c[0], c[2]), std::max(c[1], c[3])};
  }
  float area() const { return (bottom - top) * (right - left); }

  float top;
  float left;
  float bottom;
  float right;
};

/// Intersection over union.
float overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float common = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0F) *
                       std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0F);
  return common / (a.area() + b.area() - common);
}

struct Candidate {
  int64_t box;
  float score;
  int64_t label = 0;
  /// How many of the selected boxes its score already accounts for.
  size_t compared = 0;

  bool operator<(const Candidate& other) const { return score < other.score; }
};

Types inferSuppression(const OpView& op) {
  op.withShape(0, {op.withRank(1, 1).dim(0), 4});
  for (int i = 3; i < op.inputCount(); ++i) op.checkCount(i, 1);
  const Shape selected{op.integer(2)};
  if (op.node().code == Op::NonMaxSuppressionV4) return {{DType::Int32, selected}, {DType::Int32}};
  return {{DType::Int32, selected}, {DType::Float32, selected}, {DType::Int32}};
}

/// With a positive sigma, an overlap below the limit lowers a score and the box queues again.
std::vector<Candidate> suppressSoftly(const Call& call, size_t limit) {
  const std::vector<float> corners = realsOf(call, 0);
  const std::vector<float> scores = realsOf(call, 1);
  const float overlapLimit = realsOf(call, 3)[0];
  const float scoreLimit = realsOf(call, 4)[0];
  const float sigma = realsOf(call, 5, 1)[0];
  std::priority_queue<Candidate> queue;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > scoreLimit) queue.push({i, scores[i]});
  }
  std::vector<Candidate> selected;
  while (selected.size() < limit && !queue.empty()) {
    Candidate next = queue.top();
    queue.pop();
    const float before = next.score;
    for (size_t i = selected.size(); i > next.compared && next.score > scoreLimit; --i) {
      const float shared = overlap(Box::fromCorners(&corners[4 * next.box]),
                                   Box::fromCorners(&corners[4 * selected[i - 1].box]));
      if (sigma > 0) next.score *= std::exp(-0.5F / sigma * shared * shared);
      if (shared >= overlapLimit) next.score = -INFINITY;
    }
    next.compared = selected.size();
    if (next.score == before) selected.push_back(next);
    if (next.score > scoreLimit) queue.push(next);
  }
  return selected;
}

Kernel prepareSuppression(const OpView&) {
  return [](Call& call) {
    const std::span<int32_t> indices = call.out<int32_t>(0);
    std::vector<Candidate> selected = suppressSoftly(call, indices.size());
    call.out<int32_t>(call.outputCount() - 1)[0] = static_cast<int32_t>(selected.size());
    selected.resize(indices.size());
    std::ranges::transform(selected, indices.begin(),
                           [](const Candidate& c) { return static_cast<int32_t>(c.box); });
    if (call.outputCount() == 3)
      std::ranges::transform(selected, call.out<float>(1).begin(), &Candidate::score);
  };
}

void sortByScore(std::vector<Candidate>& candidates) {
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
}

/// The post-processing of SSD detectors: decodes boxes against anchors, and keeps the best.
class SsdPostProcess {
 public:
  explicit SsdPostProcess(const OpView& op) {
    const CustomOptions options = op.customOptions();
    detections_ = options.integer("max_detections");
    labelsPerBox_ = options.integer("max_classes_per_detection");
    perLabel_ = options.integer("detections_per_class", 100);
    labels_ = options.integer("num_classes");
    isPerLabel_ = options.flag("use_regular_nms");
    scoreLimit_ = static_cast<float>(options.number("nms_score_threshold"));
    overlapLimit_ = static_cast<float>(options.number("nms_iou_threshold"));
    for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"})
      scales_.push_back(static_cast<float>(options.number(key)));
    require(detections_ > 0 && labelsPerBox_ > 0 && labels_ > 0,
            "max_detections, max_classes_per_detection and num_classes must be positive");

    const Shape& encodings = op.withRank(0, 3).shape;
    op.check(encodings[0] == 1 && encodings[2] >= 4, 0,
             "must be one batch of at least four numbers a box");
    op.withShape(1, {1, encodings[1], op.withRank(1, 3).dim(2)});
    op.check(op.input(1).dim(2) >= labels_, 1, "are too few for {} classes", labels_);
    op.checkCount(2, 4 * encodings[1]);
  }

  Types results() const {
    const int64_t count = detections_ * labelsPerBox_;
    return {{DType::Float32, {1, count, 4}},
            {DType::Float32, {1, count}},
            {DType::Float32, {1, count}},
            {DType::Float32, {1}}};
  }

  void operator()(Call& call) const {
    const std::vector<Box> boxes = decode(call);
    const std::vector<float> scores = realsOf(call, 1);
    const int64_t columns = call.input(1).shape()[2];
    // The labels are the last columns; one before them is the background.
    const Scorer scoreOf = [&](int64_t box, int64_t label) {
      const float score = scores[(box + 1) * columns - labels_ + label];
      return Candidate{box, std::isnan(score) ? -INFINITY : score, label};
    };
    const std::vector<std::vector<Candidate>> found =
        isPerLabel_ ? bestPerLabel(boxes, scoreOf) : bestPerBox(boxes, scoreOf);
    for (int i = 0; i < 3; ++i) std::ranges::fill(call.out<float>(i), 0);
    for (size_t i = 0; i < found.size(); ++i) {
      size_t slot = i * (isPerLabel_ ? 1 : labelsPerBox_);
      for (const Candidate& candidate : found[i]) {
        std::memcpy(&call.out<float>(0)[4 * slot], &boxes[candidate.box], sizeof(Box));
        call.out<float>(1)[slot] = static_cast<float>(candidate.label);
        call.out<float>(2)[slot++] = candidate.score;
      }
    }
    call.out<float>(3)[0] = static_cast<float>(found.size());
  }

 private:
  using Scorer = std::function<Candidate(int64_t box, int64_t label)>;

  std::vector<Box> decode(const Call& call) const {
    const std::vector<float> encodings = realsOf(call, 0);
    const std::vector<float> anchors = realsOf(call, 2);
    std::vector<Box> boxes;
    for (size_t i = 0; i < anchors.size() / 4; ++i) {
      const float* code = &encodings[i * call.input().shape()[2]];
      const float* anchor = &anchors[4 * i];
      const auto centre = [&](int k) {
        return static_cast<float>(code[k] / scales_[k] * anchor[k + 2] + anchor[k]);
      };
      const auto half = [&](int k) {
        return static_cast<float>(0.5 * std::exp(code[k + 2] / scales_[k + 2]) * anchor[k + 2]);
      };
      boxes.push_back(
          {centre(0) - half(0), centre(1) - half(1), centre(0) + half(0), centre(1) + half(1)});
    }
    return boxes;
  }

  std::vector<Candidate> suppress(const std::vector<Box>& boxes, std::vector<Candidate> candidates,
                                  int64_t limit) const {
    std::erase_if(candidates, [&](const Candidate& c) { return c.score < scoreLimit_; });
    sortByScore(candidates);
    std::vector<Candidate> kept;
    for (const Candidate& next : candidates) {
      const auto hides = [&](const Candidate& c) {
        return overlap(boxes[c.box], boxes[next.box]) > overlapLimit_;
      };
      if (std::ssize(kept) < limit && std::ranges::none_of(kept, hides)) kept.push_back(next);
    }
    return kept;
  }

  std::vector<std::vector<Candidate>> bestPerBox(const std::vector<Box>& boxes,
                                                 const Scorer& scoreOf) const {
    const auto labelsOf = [&](int64_t box) {
      std::vector<Candidate> all;
      for (int64_t label = 0; label < labels_; ++label) all.push_back(scoreOf(box, label));
      return all;
    };
    std::vector<Candidate> best;
    for (int64_t box = 0; box < std::ssize(boxes); ++box)
      best.push_back(std::ranges::max(labelsOf(box), {}, &Candidate::score));
    std::vector<std::vector<Candidate>> found;
    for (const Candidate& kept : suppress(boxes, best, detections_)) {
      sortByScore(found.emplace_back(labelsOf(kept.box)));
      found.back().resize(std::min(labelsPerBox_, labels_));
    }
    return found;
  }

  std::vector<std::vector<Candidate>> bestPerLabel(const std::vector<Box>& boxes,
                                                   const Scorer& scoreOf) const {
    std::vector<Candidate> all;
    for (int64_t label = 0; label < labels_; ++label) {
      std::vector<Candidate> candidates;
      for (int64_t box = 0; box < std::ssize(boxes); ++box)
        candidates.push_back(scoreOf(box, label));
      std::ranges::copy(suppress(boxes, candidates, perLabel_), std::back_inserter(all));
    }
    sortByScore(all);
    std::vector<std::vector<Candidate>> found;
    for (int64_t i = 0; i < std::min(std::ssize(all), detections_); ++i) found.push_back({all[i]});
    return found;
  }

  int64_t detections_;
  int64_t labelsPerBox_;
  int64_t perLabel_;
  int64_t labels_;
  bool isPerLabel_;
  float scoreLimit_;
  float overlapLimit_;
  std::vector<double> scales_;
};

constexpr OpDef kOperators[] = {
    {.code = Op::NonMaxSuppressionV4,
     .inputs = "boxes scores max_output_size iou_threshold score_threshold",
     .outputs = "indices count",
     .infer = inferSuppression,
     .prepare = prepareSuppression},
    {.code = Op::NonMaxSuppressionV5,
     .inputs = "boxes scores max_output_size iou_threshold score_threshold sigma",
     .outputs = "indices scores count",
     .infer = inferSuppression,
     .prepare = prepareSuppression},
    {.code = Op::Custom,
     .customCode = "TFLite_Detection_PostProcess",
     .inputs = "box_encodings class_scores anchors",
     .outputs = "boxes classes scores count",
     .infer = [](const OpView& op) { return SsdPostProcess(op).results(); },
     .prepare = [](const OpView& op) -> Kernel { return SsdPostProcess(op); }},
};

}  // namespace

Family detection() { return kOperators; }

}  // namespace cs::ops
