#include "core/inputs/input_request.h"

namespace cs {

std::vector<InputSource> InputRequest::files() const {
  std::vector<InputSource> all;
  const auto add = [&](const std::optional<InputSource>& source) {
    if (source && source->kind == InputSource::Kind::Path) all.push_back(*source);
  };
  for (const InputSource& source : sources) add(source);
  add(labels);
  add(classes);
  if (!frontEnd.empty()) all.push_back(InputSource::file(frontEnd));
  if (generation && !generation->tokenizer.empty())
    all.push_back(InputSource::file(generation->tokenizer));
  return all;
}

}  // namespace cs
