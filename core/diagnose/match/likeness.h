#pragma once

#include <map>
#include <optional>

#include "core/diagnose/match/reference.h"
#include "core/diagnose/match/tensor_pair.h"

namespace cs {

/// How much two tensors resemble each other, from a sample of their elements. A wrong scale, offset
/// or sign ruins the SQNR but not the correlation, so both count.
struct Likeness {
  static constexpr double kMostDb = 100;

  Alignment alignment{};
  double sqnrDb = 0;
  /// The SQNR after the best choice of a gain and an offset.
  double correlationDb = 0;
  int64_t samples = 0;
  /// Whether the shapes agree too, ones aside. Raw and printed tensors have any shape.
  bool hasShape = false;
  bool hasExactShape = false;

  double db() const;
  /// Whether chance would hardly make two tensors so alike.
  bool isTelling() const;
};

/// Holds the model's values against a reference's tensors, and samples each of them once.
class LikenessMeter {
 public:
  /// The tensors must outlive the meter.
  explicit LikenessMeter(const std::vector<ReferenceTensor>& tensors)
      : tensors_(tensors), sampled_(tensors.size()) {}

  /// In the layout in which they are most alike. Nothing if the reference cannot be read as `own`.
  /// Calls for one value are cheapest in a row.
  std::optional<Likeness> measure(const Value& own, int32_t index);
  /// Tensors of a rank mostly share one layout. It is assumed where values do not tell.
  void expectLayout(int64_t rank, Ints axes) { usualLayouts_[rank] = std::move(axes); }

 private:
  struct Layout {
    Ints axes;
    std::vector<float> numbers;
  };
  /// A reference tensor, as read for values of one shape and element type.
  struct Sampled {
    Shape shape;
    DType dtype;
    bool isQuantized;
    /// Whether the numbers are stored values, which take the scale of the model's tensor.
    bool areStored = false;
    Shape theirShape{};
    std::vector<Layout> layouts{};
  };

  const Sampled& sampledFor(const TensorType& own, int32_t index);

  const std::vector<ReferenceTensor>& tensors_;
  std::vector<std::vector<Sampled>> sampled_;
  std::map<int64_t, Ints> usualLayouts_;
  Value own_;
  std::vector<float> ownNumbers_;
};

/// For a single pair.
std::optional<Likeness> likenessOf(const Value& own, const ReferenceTensor& reference);

}  // namespace cs
