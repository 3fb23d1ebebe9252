#pragma once

#include "core/data/data_set.h"
#include "core/inputs/input_request.h"
#include "core/ir/model.h"

namespace cs {

/// A sound, mixed down and resampled for a tensor, and cut into windows of the tensor's size.
class Recording {
 public:
  /// Adds what it does to `steps`. Throws if the tensor cannot be a waveform.
  Recording(const Datum& sound, const Model& model, TensorRef tensor, const SoundOptions& options,
            std::vector<std::string>& steps);

  /// A last window that would be mostly silence is not counted.
  int64_t windows() const;
  /// As real numbers from -1 to 1, or over the range of a plain integer type.
  Value window(int64_t index) const;
  /// "1.95 s".
  std::string startOf(int64_t index) const;
  /// How the first so many windows differ from the whole sound; empty if they do not.
  std::string describeCut(int64_t windows) const;

 private:
  double secondsOf(int64_t samples) const {
    return static_cast<double>(samples) / static_cast<double>(rate_);
  }

  Value samples_;
  TensorType type_;
  int64_t rate_;
  int64_t hop_;
};

}  // namespace cs
