#pragma once

#include <optional>

#include "core/ir/model.h"

namespace cs {

/// One part of a model that another model has not, or has otherwise.
struct Change {
  enum class Kind : uint8_t { Removed, Added, Changed };
  enum class Part : uint8_t { Operator, Input, Output, Subgraph, Signature, Metadata, Model };

  struct Detail {
    enum class Aspect : uint8_t { Option, Weights, Quantization, Type, Operand, Name, Version };

    Aspect aspect;
    /// The option's name or the operand's role; may be empty.
    std::string subject;
    std::string before;
    std::string after;
    /// In place of the two where they are too many: "3 of 72 values differ, by up to 0.5".
    std::string extent{};

    /// "quantization of filter: scale 0.5 → scale 0.25".
    std::string text() const;
  };

  Kind kind;
  Part part;
  /// An operator's type; else empty.
  std::string opcode;
  std::string name;
  /// Absent on a side that lacks it, and for the model as a whole. Only an operator has a node.
  std::optional<NodeRef> before{};
  std::optional<NodeRef> after{};
  std::vector<Detail> details{};

  /// "3 → 4 CONV_2D stem/conv", "input image", with the subgraph if that is not the first.
  std::string title() const;
};

/// As the JSON has them: "added", "operator", "weights".
std::string_view nameOf(Change::Kind kind);
std::string_view nameOf(Change::Part part);
std::string_view nameOf(Change::Detail::Aspect aspect);

}  // namespace cs
