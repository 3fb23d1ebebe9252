#pragma once

#include <optional>

#include "core/ir/model.h"

// What a model's outputs mean to a person. docs/evaluating.md gives the rules.

namespace cs {

enum class ResultForm : uint8_t { Classes, Boxes, Keypoints, Mask, Picture, Values };

/// "classes", "boxes", in the order of ResultForm.
const std::vector<std::string>& resultFormNames();
inline const std::string& nameOf(ResultForm form) {
  return resultFormNames()[static_cast<size_t>(form)];
}
/// Nothing for an empty word. Throws for one that names no form.
std::optional<ResultForm> findResultForm(const std::string& word);

struct OutputMeaning {
  /// Positions among the outputs, for a detector that gives boxes and their scores apart.
  struct Detections {
    size_t classes;
    size_t scores;
    size_t count;
  };

  ResultForm form = ResultForm::Values;
  /// The position of the output that holds the answer.
  size_t output = 0;
  /// Whether a softmax or a logistic function makes it.
  bool isProbability = false;
  /// Whether only its shape speaks for the form.
  bool isGuess = false;
  std::optional<Detections> detections{};
  /// For each keypoint, how many numbers there are; and whether they are y, x and a score.
  int64_t pointStride = 3;
  bool hasScoredPoints = false;
  /// The position of the input that is a picture, and its size.
  std::optional<size_t> picture{};
  int64_t width = 1;
  int64_t height = 1;
  /// 0 if the output does not tell.
  int64_t classCount = 0;
  std::vector<std::string> classNames{};

  /// Its number if it has no name.
  std::string nameOfClass(int64_t index) const;
};

/// Without `classNames`, those that are packed into the model. Throws if no output can have the
/// `chosen` form.
OutputMeaning interpretOutputs(const Model& model, int32_t graph,
                               std::vector<std::string> classNames = {},
                               std::optional<ResultForm> chosen = {});
/// In the form of another model's outputs, and with its names. Throws if the classes differ.
OutputMeaning interpretOutputsLike(const Model& model, int32_t graph, const OutputMeaning& other);

}  // namespace cs
