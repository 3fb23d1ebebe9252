#include "tests/support/answering_models.h"

#include "tests/support/model_builder.h"

namespace cs::test {

ModelPtr makeIdentity(const TensorType& type) {
  ModelBuilder b;
  b.output(b.op(Op::Reshape, {b.input(type, "x"), b.constant(list(type.shape))}, {}, type, "y"));
  return b.build();
}

ModelPtr makeSegmenter(float threshold) {
  ModelBuilder b;
  const TensorId above =
      b.op(Op::Sub, {b.input(f32({1, 16, 16, 1})), b.constant(floats({}, {threshold}))});
  b.output(b.op(Op::Logistic, {above}));
  return b.build();
}

ModelPtr makePointer(const Value& result, bool isJoined) {
  ModelBuilder b;
  const TensorId mean =
      b.op(Op::Mean, {b.input(f32({1, 16, 16, 1})), b.constant(list({0, 1, 2, 3}))});
  TensorId all = b.op(Op::Add, {b.op(Op::Sub, {mean, mean}), b.constant(result)});
  if (isJoined) {
    const auto columns = [&](int64_t first, int64_t count) {
      return b.op(Op::Slice,
                  {all, b.constant(list({0, 0, first})), b.constant(list({-1, -1, count}))});
    };
    all = b.op(Op::Concatenation, {columns(0, 4), columns(4, -1)},
               Options::of(ConcatenationOptions{.axis = 2}));
  }
  b.output(all);
  return b.build();
}

std::string waveFile(const std::vector<int16_t>& samples, int rate, int channels) {
  const auto bytesOf = [](int64_t number, size_t size) {
    return std::string(asText(&number, 1).substr(0, size));
  };
  const std::string data(asText(samples.data(), std::ssize(samples)));
  return "RIFF" + bytesOf(36 + std::ssize(data), 4) + "WAVEfmt " + bytesOf(16, 4) + bytesOf(1, 2) +
         bytesOf(channels, 2) + bytesOf(rate, 4) + bytesOf(int64_t{2} * rate * channels, 4) +
         bytesOf(int64_t{2} * channels, 2) + bytesOf(16, 2) + "data" +
         bytesOf(std::ssize(data), 4) + data;
}

}  // namespace cs::test
