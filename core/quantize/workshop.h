#pragma once

#include "core/quantize/building.h"

namespace cs {

/// Follows recipes for one float model and one set of samples, and keeps what they have in common.
class Workshop {
 public:
  /// The float model as a recipe's repairs rewrite it.
  struct Stock {
    /// From the source.
    PassResult rewritten;
    ModelPtr model;
    Calibration calibration;
    /// With the ranges cut where the readers saturate.
    std::optional<Calibration> saturated{};
    std::map<std::set<Repair>, Ranges> ranges{};
    std::optional<std::map<NodeRef, RoundedWeights>> weights{};
  };

  struct Product {
    /// From the source.
    PassResult result;
    /// From the stock's model.
    std::vector<EditLog> logs;
    /// What each of the stock's operators has become.
    Precisions precisions;
  };

  /// Without samples, only weights can be quantized.
  Workshop(ModelPtr source, Samples samples)
      : source_(std::move(source)), samples_(std::move(samples)) {}

  Product make(const Recipe& recipe);
  Stock& stockFor(const Recipe& recipe);
  const Ranges& rangesFor(const Recipe& recipe);
  /// The operators of its stock that the recipe holds.
  std::set<NodeRef> heldBy(const Recipe& recipe);
  const Samples& samples() const { return samples_; }
  /// Frees what other recipes than this one need.
  void keepOnly(const Recipe& recipe);

 private:
  static const Calibration& calibrationFor(const Recipe& recipe, Stock& stock);
  std::map<NodeRef, Recipe::Hold> holdsOf(const Recipe& recipe);

  ModelPtr source_;
  Samples samples_;
  /// By the repairs that rewrite the graph.
  std::map<std::set<Repair>, Stock> stocks_;
};

/// What a recipe's holds call each operator of a stock's model, by subgraph.
std::vector<std::vector<std::string>> holdNamesIn(const Model& model);

}  // namespace cs
