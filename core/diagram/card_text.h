#pragma once

#include <array>

#include "core/diagram/geometry.h"
#include "core/diagram/outline.h"

// What a card says and how much room that takes. Layout and painting both ask.

namespace cs {

/// The advances of a font, so that text can be measured on any thread.
struct FontWidths {
  FontWidths() { ascii.fill(7); }
  double of(std::string_view text) const;

  std::array<float, 128> ascii{};
  /// For two-byte characters and punctuation, and for all others.
  float narrow = 8;
  float wide = 12;
};

enum class Flow : uint8_t { Down, Right };

struct DiagramStyle {
  Flow flow = Flow::Down;
  bool showsNames = false;
  bool showsOptions = false;
  FontWidths titleFont;
  FontWidths rowFont;
};

struct CardRow {
  enum class Kind : uint8_t { Constant, Variable, Detail, Subgraph, Problem };

  Kind kind;
  std::string label;
  std::string text{};
  /// For Constant and Variable a tensor, for Subgraph a graph; else -1.
  int32_t id = -1;
};

struct CardText {
  static constexpr double kTitleHeight = 24;
  static constexpr double kRowHeight = 16;
  static constexpr double kRowMargin = 3;
  static constexpr double kActivationHeight = 18;
  static constexpr double kPadding = 9;

  std::string title;
  /// Faint, after the title: an operator's index.
  std::string note{};
  std::vector<CardRow> rows{};
  /// The fused one.
  std::string activation{};

  Size size(const DiagramStyle& style) const;
  /// From the card's top.
  static double rowTop(size_t row) {
    return kTitleHeight + kRowMargin + static_cast<double>(row) * kRowHeight;
  }
};

CardText describeCard(const Outline& outline, int32_t card, const DiagramStyle& style);
/// As a folded box.
CardText describeGroup(const Outline& outline, int32_t group);
/// "1×32×32×16 int8", after the output's number if its operator has several.
std::string describeEdge(const Outline& outline, TensorId tensor);

}  // namespace cs
