#include "core/data/sound.h"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace cs {
namespace {

/// A file in memory, as libsndfile reads it.
struct Cursor {
  static sf_count_t length(void* self) { return static_cast<Cursor*>(self)->file.size(); }
  static sf_count_t tell(void* self) { return static_cast<Cursor*>(self)->at; }
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t origin = whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? tell(self)
                                                   : length(self);
    return static_cast<Cursor*>(self)->at =
               origin + std::clamp(offset, -origin, length(self) - origin);
  }
  static sf_count_t read(void* target, sf_count_t count, void* self) {
    Cursor& cursor = *static_cast<Cursor*>(self);
    const auto copied = static_cast<sf_count_t>(
        cursor.file.text().copy(static_cast<char*>(target), count, cursor.at));
    cursor.at += copied;
    return copied;
  }

  const Bytes& file;
  sf_count_t at = 0;
};

}  // namespace

Sound decodeSound(const Bytes& file) {
  Cursor cursor{file};
  SF_VIRTUAL_IO access{Cursor::length, Cursor::seek, Cursor::read, nullptr, Cursor::tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound(
      sf_open_virtual(&access, SFM_READ, &info, &cursor), sf_close);
  require(sound != nullptr, "the sound is damaged, or in a form that cannot be read");
  require(info.frames > 0, "the sound has no samples");
  require(info.frames <= limits::kSoundSamples / info.channels,
          "the sound is longer than the limit of {} samples", limits::kSoundSamples);
  Value samples = Value::allocate({DType::Float32, {info.frames, info.channels}});
  require(sf_readf_float(sound.get(), samples.writable<float>().data(), info.frames) == info.frames,
          "the sound is truncated or damaged");
  return {samples, info.samplerate};
}

Value monoAt(const Sound& sound, int64_t rate) {
  const int64_t frames = sound.samples.shape()[0];
  const int64_t channels = sound.samples.shape()[1];
  Value mono = Value::allocate({DType::Float32, {frames}});
  for (const float* next = sound.samples.as<float>().data(); float& mean : mono.writable<float>()) {
    mean = std::accumulate(next, next + channels, 0.0F) / static_cast<float>(channels);
    next += channels;
  }
  if (rate == sound.rate) return mono;

  const int64_t count = std::max<int64_t>((frames * rate + sound.rate / 2) / sound.rate, 1);
  require(count <= limits::kSoundSamples,
          "at {} Hz, the sound is longer than the limit of {} samples", rate,
          limits::kSoundSamples);
  Value resampled = Value::zeros({DType::Float32, {count}});
  const soxr_error_t error =
      soxr_oneshot(static_cast<double>(sound.rate), static_cast<double>(rate), 1,
                   mono.as<float>().data(), frames, nullptr, resampled.writable<float>().data(),
                   count, nullptr, nullptr, nullptr, nullptr);
  if (error) fail("the sound cannot be resampled: {}", error);
  return resampled;
}

}  // namespace cs
