#pragma once

#include <stdexcept>

#include "core/ir/model.h"

namespace cs::test {

/// In any subgraph.
inline TensorRef findTensor(const Model& model, const std::string& name) {
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph) {
    for (TensorId id = 0; id < std::ssize(model.graphs[graph].tensors); ++id) {
      if (model.graphs[graph].tensors[id].name == name) return {graph, id};
    }
  }
  throw std::logic_error("no tensor is called " + name);
}

}  // namespace cs::test
