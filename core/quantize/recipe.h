#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/ir/model.h"
#include "core/quantize/precision.h"
#include "core/targets/target.h"

namespace cs {

enum class Repair : uint8_t {
  /// Activations are fused, and ranges stop where the readers saturate.
  Saturate,
  Equalize,
  /// Also through swish and hard swish, which takes more operators.
  EqualizeGates,
  /// Ranges are cut where that lowers the squared error.
  Clip,
  /// Ranges are widened for data that calibration has not seen.
  Headroom,
  Round,
  CorrectBias,
};

/// "saturate", in the order of the enum.
const std::vector<std::string>& repairNames();

/// All the decisions of a quantization. With the same model and data, it gives the same bytes.
struct Recipe {
  struct Hold {
    Precision precision = Precision::Float;
    /// ONE's granularity "layer".
    bool hasOneWeightScale = false;

    bool operator==(const Hold&) const = default;
  };

  Precision precision = Precision::Int8;
  bool hasOneWeightScale = false;
  DType inputType = DType::Float32;
  DType outputType = DType::Float32;
  /// Without one, TFLite, unless the precision is one of ONE's.
  std::optional<Target> target{};
  std::set<Repair> repairs{};
  /// By operator: the name of its result, its index in the file's subgraph 0, or "@SUBGRAPH:INDEX"
  /// once the repairs have rewritten the graph.
  std::map<std::string, Hold> holds{};

  bool has(Repair repair) const { return repairs.contains(repair); }
  bool operator==(const Recipe&) const = default;
};

/// "float", "int8", "uint8" or "int16".
const std::vector<std::string>& portTypeNames();
/// One of those for both, or two with a comma between them.
void setPorts(Recipe& recipe, const std::string& words);
/// From "OPERATOR=PRECISION".
void addHold(Recipe& recipe, const std::string& text);

/// docs/quantizing.md gives the format.
std::string recipeAsJson(const Recipe& recipe);
Recipe parseRecipe(std::string_view json);
/// Errors name the file.
Recipe readRecipe(const std::string& path);
/// Adds what a file for circle-quantizer's --config says. Errors name the file.
void addOneConfig(Recipe& recipe, const std::string& path, const Model& model);

}  // namespace cs
