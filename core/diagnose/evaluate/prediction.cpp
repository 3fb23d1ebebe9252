#include "core/diagnose/evaluate/prediction.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

/// A position beyond this is in pixels, and no share of the picture.
constexpr float kMostShare = 2;

int64_t wholeOf(float number) { return saturate(std::round(number), {-1, INT32_MAX}); }

/// A lone score is that of class 1, and speaks against class 0.
std::vector<ClassScore> rankedClasses(const OutputMeaning& meaning, std::span<const float> scores,
                                      int64_t top) {
  if (meaning.classCount == 0) return {{wholeOf(scores[0]), 1}};
  std::vector<ClassScore> all;
  if (scores.size() == 1) all.push_back({0, (meaning.isProbability ? 1.0F : 0.0F) - scores[0]});
  for (const float score : scores) all.push_back({std::ssize(all), score});
  std::erase_if(all, [](const ClassScore& each) { return std::isnan(each.score); });
  const auto end = all.begin() + std::min(top, std::ssize(all));
  std::ranges::partial_sort(
      all, end, {}, [](const ClassScore& each) { return std::pair(-each.score, each.index); });
  return {all.begin(), end};
}

void toShares(std::vector<Box>& boxes, const OutputMeaning& meaning) {
  if (std::ranges::none_of(
          boxes, [](const Box& box) { return std::max(box.right, box.bottom) > kMostShare; }))
    return;
  for (Box& box : boxes) {
    for (float* x : {&box.left, &box.right}) *x /= static_cast<float>(meaning.width);
    for (float* y : {&box.top, &box.bottom}) *y /= static_cast<float>(meaning.height);
  }
}

std::vector<Box> detectedBoxes(const OutputMeaning::Detections& at, std::span<const float> corners,
                               const std::vector<Value>& outputs) {
  const int64_t stated =
      outputs[at.count].count() > 0 ? saturate(realAt(outputs[at.count], 0), {0, INT32_MAX}) : 0;
  const int64_t count = std::min(
      {stated, std::ssize(corners) / 4, outputs[at.classes].count(), outputs[at.scores].count()});
  std::vector<Box> boxes;
  for (int64_t i = 0; i < count; ++i) {
    boxes.push_back({corners[4 * i + 1], corners[4 * i], corners[4 * i + 3], corners[4 * i + 2],
                     wholeOf(static_cast<float>(realAt(outputs[at.classes], i))),
                     static_cast<float>(realAt(outputs[at.scores], i))});
  }
  return boxes;
}

/// After its corners, a row has a score for each class, or else one score and a class's number.
std::vector<Box> boxesInRows(const Value& rows) {
  const std::span<const float> numbers = rows.as<float>();
  const int64_t length = rows.type().dim(-1);
  bool hasClassColumn = length == 6;
  for (int64_t at = 5; at < std::ssize(numbers) && hasClassColumn; at += length)
    hasClassColumn = numbers[at] == std::round(numbers[at]);
  std::vector<Box> boxes;
  for (int64_t at = 0; length >= 4 && at < std::ssize(numbers); at += length) {
    const std::span<const float> row = numbers.subspan(at, length);
    const std::span<const float> scores = row.subspan(4, hasClassColumn ? 1 : length - 4);
    const auto best = std::ranges::max_element(scores);
    boxes.push_back({row[0], row[1], row[2], row[3],
                     hasClassColumn ? wholeOf(row[5]) : best - scores.begin(),
                     scores.empty() ? 1 : *best});
  }
  return boxes;
}

std::vector<Box> boxesOf(const OutputMeaning& meaning, const Value& reals,
                         const std::vector<Value>& outputs) {
  constexpr size_t kMostBoxes = 300;
  constexpr double kSameObject = 0.5;
  std::vector<Box> candidates = meaning.detections
                                    ? detectedBoxes(*meaning.detections, reals.as<float>(), outputs)
                                    : boxesInRows(reals);
  std::erase_if(candidates, [](const Box& box) { return !(box.score >= Prediction::kLeastScore); });
  toShares(candidates, meaning);
  std::ranges::stable_sort(candidates, std::greater(), &Box::score);
  if (meaning.detections) return candidates;
  std::vector<Box> boxes;
  for (const Box& box : candidates) {
    const auto hides = [&](const Box& better) {
      return better.kind == box.kind && overlapOf(better, box) > kSameObject;
    };
    if (boxes.size() < kMostBoxes && std::ranges::none_of(boxes, hides)) boxes.push_back(box);
  }
  return boxes;
}

std::vector<Keypoint> pointsOf(const OutputMeaning& meaning, std::span<const float> numbers) {
  std::vector<Keypoint> points;
  bool isInPixels = false;
  for (int64_t at = 0; at + meaning.pointStride <= std::ssize(numbers); at += meaning.pointStride) {
    points.push_back({numbers[at], numbers[at + 1], 1});
    isInPixels |= std::max(numbers[at], numbers[at + 1]) > kMostShare;
  }
  for (size_t i = 0; i < points.size(); ++i) {
    Keypoint& point = points[i];
    if (isInPixels) {
      point = {point.x / static_cast<float>(meaning.width),
               point.y / static_cast<float>(meaning.height), 1};
    } else if (meaning.hasScoredPoints) {
      point = {point.y, point.x, numbers[3 * i + 2]};
    }
  }
  return points;
}

/// `threshold` is for a map with one number for each pixel; without one, that number is its class.
Value maskOf(const Value& reals, std::optional<float> threshold) {
  Shape dims = reals.shape();
  std::erase(dims, 1);
  dims.resize(3, 1);
  Value mask = Value::allocate({DType::Int32, {dims[0], dims[1]}});
  for (const float* pixel = reals.as<float>().data(); int32_t& kind : mask.writable<int32_t>()) {
    kind = static_cast<int32_t>(dims[2] > 1 ? std::max_element(pixel, pixel + dims[2]) - pixel
                                : threshold ? *pixel > *threshold
                                            : wholeOf(*pixel));
    pixel += dims[2];
  }
  return mask;
}

int64_t classIn(const OutputMeaning& meaning, std::span<const float> label) {
  require(label.size() == 1 || std::ssize(label) == meaning.classCount,
          "its label has {} numbers, and the model has {} classes", label.size(),
          meaning.classCount);
  if (label.size() > 1) return std::ranges::max_element(label) - label.begin();
  const int64_t index = wholeOf(label[0]);
  require(static_cast<float>(index) == label[0] && index >= 0 &&
              (index < meaning.classCount || meaning.classCount == 0),
          "its label is {}, and the model's classes go from 0 to {}", label[0],
          meaning.classCount - 1);
  return index;
}

/// Rows that have no area or a negative class only fill the array.
std::vector<Box> trueBoxes(const OutputMeaning& meaning, const Value& label) {
  const int64_t length = label.shape().empty() ? 0 : label.type().dim(-1);
  require(length == 4 || length == 5,
          "its label is {}, but a box is a row of left, top, right, bottom and class",
          formatShape(label.shape()));
  const std::span<const float> numbers = label.as<float>();
  std::vector<Box> boxes;
  for (int64_t at = 0; at < std::ssize(numbers); at += length) {
    const Box box{numbers[at],
                  numbers[at + 1],
                  numbers[at + 2],
                  numbers[at + 3],
                  length == 5 ? wholeOf(numbers[at + 4]) : 0,
                  1};
    if (box.kind >= 0 && box.right > box.left && box.bottom > box.top) boxes.push_back(box);
  }
  toShares(boxes, meaning);
  return boxes;
}

}  // namespace

Prediction predict(const OutputMeaning& meaning, const std::vector<Value>& outputs, int64_t top) {
  const Value& output = outputs[meaning.output];
  Prediction prediction{.values = dequantize(output)};
  const std::span<const float> numbers = prediction.values.as<float>();
  if (numbers.empty()) return prediction;
  switch (meaning.form) {
    case ResultForm::Classes:
      // A batch has no one answer.
      if (std::ssize(numbers) <= std::max<int64_t>(meaning.classCount, 1))
        prediction.classes = rankedClasses(meaning, numbers, top);
      break;
    case ResultForm::Boxes: prediction.boxes = boxesOf(meaning, prediction.values, outputs); break;
    case ResultForm::Keypoints: prediction.points = pointsOf(meaning, numbers); break;
    case ResultForm::Mask:
      prediction.mask =
          maskOf(prediction.values, holdsReals(output.type())
                                        ? std::optional(meaning.isProbability ? 0.5F : 0.0F)
                                        : std::nullopt);
      break;
    case ResultForm::Picture:
    case ResultForm::Values: break;
  }
  return prediction;
}

Prediction truthOf(const OutputMeaning& meaning, const Value& label, const Prediction& own) {
  require(isNumeric(label.dtype()), "its label is no number");
  Prediction truth{.values = dequantize(label)};
  const std::span<const float> numbers = truth.values.as<float>();
  if (meaning.form == ResultForm::Classes) {
    truth.classes = {{classIn(meaning, numbers), 1}};
  } else if (meaning.form == ResultForm::Boxes) {
    truth.boxes = trueBoxes(meaning, truth.values);
  } else if (meaning.form == ResultForm::Mask) {
    require(own.mask && (label.count() == own.mask.count() || label.count() == own.values.count()),
            "its label is {}, and the model's mask {}", formatShape(label.shape()),
            formatShape(own.values.shape()));
    const Shape& shape = label.count() == own.mask.count() ? own.mask.shape() : own.values.shape();
    truth.mask = maskOf(truth.values.reshaped(shape),
                        meaning.classCount == 2 ? std::optional(0.5F) : std::nullopt);
  } else {
    require(label.count() == own.values.count(), "its label is {}, and the model's output {}",
            formatShape(label.shape()), formatShape(own.values.shape()));
  }
  return truth;
}

double overlapOf(const Box& a, const Box& b) {
  const auto areaOf = [](float left, float top, float right, float bottom) {
    return static_cast<double>(std::max(right - left, 0.0F)) * std::max(bottom - top, 0.0F);
  };
  const double shared = areaOf(std::max(a.left, b.left), std::max(a.top, b.top),
                               std::min(a.right, b.right), std::min(a.bottom, b.bottom));
  const double covered =
      areaOf(a.left, a.top, a.right, a.bottom) + areaOf(b.left, b.top, b.right, b.bottom) - shared;
  return covered > 0 ? shared / covered : 0;
}

std::string describe(const OutputMeaning& meaning, const ClassScore& score) {
  const std::string name = meaning.nameOfClass(score.index);
  if (meaning.isProbability || meaning.form == ResultForm::Boxes)
    return fmt::format("{} ({:.1f}%)", name, 100 * score.score);
  return meaning.classCount == 0 ? name : fmt::format("{} ({:.3g})", name, score.score);
}

std::string describe(const OutputMeaning& meaning, const Prediction& prediction) {
  constexpr size_t kNamed = 3;
  std::vector<std::string> names;
  if (meaning.form == ResultForm::Classes)
    return meaning.nameOfClass(prediction.classes.empty() ? -1 : prediction.classes[0].index);
  for (const Box& box : prediction.boxes) names.push_back(meaning.nameOfClass(box.kind));
  if (prediction.mask) {
    const std::span<const int32_t> pixels = prediction.mask.as<int32_t>();
    const auto marked = std::ssize(pixels) - std::ranges::count(pixels, 0);
    return fmt::format("{:.1f}% marked",
                       100.0 * static_cast<double>(marked) / static_cast<double>(pixels.size()));
  }
  if (meaning.form == ResultForm::Boxes && names.empty()) return "no box";
  if (meaning.form == ResultForm::Values &&
      prediction.values.count() <= static_cast<int64_t>(kNamed)) {
    for (const float number : prediction.values.as<float>())
      names.push_back(fmt::format("{:.3g}", number));
  }
  const size_t count = names.size();
  names.resize(std::min(count, kNamed));
  return join(names) + (count > kNamed ? fmt::format(" and {} more", count - kNamed) : "");
}

}  // namespace cs
