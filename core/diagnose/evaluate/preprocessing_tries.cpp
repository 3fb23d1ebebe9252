#include "core/diagnose/evaluate/preprocessing_tries.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/inputs/input_images.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

constexpr int64_t kSampleSize = 64;

/// Spread over the whole set, which may be sorted by class. Those that cannot be read are left out.
std::vector<InputRecord> sampleOf(const Records& records) {
  const int64_t count = std::min(records.size(), kSampleSize);
  std::vector<InputRecord> sample;
  for (int64_t i = 0; i < count; ++i) {
    try {
      sample.push_back(records.read(i * records.size() / count));
    } catch (const Error&) {
      continue;
    }
  }
  return sample;
}

/// How the data are normalized before any option is applied. Null if in no usual way.
const PixelConvention* conventionOf(const std::vector<InputRecord>& untouched, size_t input,
                                    int64_t channels) {
  constexpr float kSlack = 0.01F;
  if (untouched.empty()) return nullptr;
  if (untouched[0].origins[input].isImage) return conventionHolding(0, 255, 0, channels);
  float least = INFINITY;
  float most = -INFINITY;
  for (const InputRecord& record : untouched) {
    const Value reals = dequantize(record.given[input]);
    for (const float x : reals.as<float>())
      std::tie(least, most) = std::pair(std::min(least, x), std::max(most, x));
  }
  return conventionHolding(least, most, kSlack, channels);
}

/// The options that take data from one convention to another.
ImageOptions converting(ImageOptions options, const PixelConvention& from,
                        const PixelConvention& to) {
  options.mean.clear();
  options.deviation.clear();
  for (size_t c = 0; c < std::max(from.mean.size(), to.mean.size()); ++c) {
    const auto at = [c](const std::vector<float>& numbers) { return numbers[c % numbers.size()]; };
    options.mean.push_back((at(to.mean) - at(from.mean)) / at(from.deviation));
    options.deviation.push_back(at(to.deviation) / at(from.deviation));
  }
  return options;
}

ImageOptions swapped(ImageOptions options) {
  options.channels = options.channels == ChannelOrder::Rgb ? ChannelOrder::Bgr : ChannelOrder::Rgb;
  return options;
}

}  // namespace

void tryPreprocessing(const Records& records, Evaluation& evaluation,
                      FunctionRef<double(RecordsPtr)> accuracyOn) {
  std::optional<ImageOptions> present = records.imageOptions();
  const std::vector<InputRecord> sample = present ? sampleOf(records) : std::vector<InputRecord>();
  if (sample.empty() || (sample[0].values.size() != 1 && !evaluation.meaning.picture)) return;
  const size_t input = evaluation.meaning.picture.value_or(0);
  const std::optional<ImageAxes> axes = pictureAxes(sample[0].values[input].shape());
  const int64_t channels = axes ? axes->channels : 1;
  const PixelConvention* given = conventionOf(
      sampleOf(*records.preparedWith({.mean = {0}, .deviation = {1}, .normalizesArrays = true})),
      input, channels);
  if (!given) return;
  if (!sample[0].origins[input].isImage && !present->normalizesArrays)
    present = {.normalizesArrays = true};

  std::vector<PreprocessingTry>& tries = evaluation.tries;
  const auto attempt = [&](std::string name, const ImageOptions& options) {
    std::vector<InputRecord> prepared = sampleOf(*records.preparedWith(options));
    if (prepared.size() != sample.size()) return;
    tries.push_back({std::move(name), options, accuracyOn(recordsInMemory(std::move(prepared)))});
    std::ranges::stable_sort(tries, std::greater(), &PreprocessingTry::accuracy);
  };
  evaluation.triedRecords = std::ssize(sample);
  evaluation.triedAccuracy = accuracyOn(recordsInMemory(sample));
  for (const PixelConvention& each : pixelConventions()) {
    if (each.mean.size() == 1 || std::ssize(each.mean) == channels)
      attempt(std::string(each.name), converting(*present, *given, each));
  }
  if (channels < 3) return;
  const std::string order = present->channels == ChannelOrder::Rgb ? "BGR" : "RGB";
  if (!tries.empty() && tries[0].accuracy > evaluation.triedAccuracy)
    attempt(tries[0].name + " in " + order, swapped(tries[0].options));
  attempt(order, swapped(*present));
}

}  // namespace cs
