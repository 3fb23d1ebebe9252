#pragma once

#include <QWidget>
#include <array>

#include "core/diagnose/compare/comparison.h"
#include "widgets/tensor/shown_tensor.h"

class QComboBox;
class QLabel;

namespace cs {

/// A matched tensor, its reference and their difference, as pictures of the same slice.
class DifferencePage : public QWidget {
 public:
  struct Subject {
    RecordValues::Triple values{};
    StoredLayout layout{};
    /// The data set's record that the values are from. May be empty.
    std::string record{};
    /// The slice to start with. A negative axis counts from the end.
    int64_t axis = -1;
    int64_t channel = kWholeAxis;
  };

  DifferencePage();

  void display(Subject subject);

 private:
  enum Side : uint8_t { kModel, kReference, kDifference, kSideCount };

  void load();
  void link(ShownTensor& leader);
  void shareRange();
  /// The range of each picture, or its number under the pointer.
  void updateCaptions();

  std::array<ShownTensor, kSideCount> shown_;
  std::array<QLabel*, kSideCount> captions_{};
  QComboBox* run_;
  QLabel* note_;
  Subject subject_;
  LatestJob job_;
};

}  // namespace cs
