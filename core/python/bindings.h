#pragma once

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/python/runtime.h"

// The native module `_circlescope`, which _circlescope.pyi describes. It is kept thin, since
// pybind11 is slow to compile: the API that users see is the Python package on top of it.

namespace cs {

/// Returns a new reference, or null with a Python error set.
PyObject* createNativeModule();

/// What Python's operators and tensors are views of.
class Parts {
 public:
  virtual ~Parts() = default;

  /// These two throw if there is none. Only the tensors of the graph may be used.
  virtual const Graph& graph(int32_t index) const = 0;
  virtual const Node& node(NodeRef node) const = 0;
  /// The producer, or kNoNode, and the readers.
  virtual std::pair<NodeId, std::vector<NodeId>> links(TensorRef tensor) const = 0;
};

/// One version of a model. Python shares its ownership, so nothing that a script keeps can dangle.
class ModelHandle final : public Parts {
 public:
  explicit ModelHandle(ModelPtr version) : model(std::move(version)) {}

  const Graph& graph(int32_t index) const override { return model->graphs.at(index); }
  const Node& node(NodeRef node) const override { return graph(node.graph).nodes.at(node.node); }
  std::pair<NodeId, std::vector<NodeId>> links(TensorRef tensor) const override;

  ModelPtr model;
};

/// The `_circlescope.Model` of that version.
py::object handleOf(const ModelPtr& model);
py::object valueOrNone(const Value& value);

void bindModels(py::module_& module);
void bindTargets(py::module_& module);

/// The scales, the zero points and the axis, as stored.
py::tuple quantizationOf(const TensorType& type);

/// The meaning of the word that a user gave for `parameter`. Throws, with the words, if it has
/// none.
template <class Meaning>
Meaning choose(std::string_view parameter, const py::handle& word,
               std::initializer_list<std::pair<std::string_view, Meaning>> meanings) {
  const std::string given = utf8Of(py::str(word));
  std::vector<std::string> words;
  for (const auto& [each, meaning] : meanings) {
    if (each == given) return meaning;
    words.emplace_back(each);
  }
  fail("{} is one of {}, not '{}'", parameter, join(words), given);
}

}  // namespace cs
