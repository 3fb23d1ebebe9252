#pragma once

#include "core/format/model_writer.h"

namespace cs::test {

/// The model's file, in its own format.
inline std::string bytesOf(const Model& model, int64_t inlineDataLimit = kInlineDataLimit) {
  std::string file;
  writeFlatModel(
      model, model.format, [&](std::string_view part) { file += part; }, inlineDataLimit);
  return file;
}

}  // namespace cs::test
