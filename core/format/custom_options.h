#pragma once

#include <optional>

#include "core/ir/node.h"

namespace cs {

/// The options of a custom operator, where they are a FlexBuffer map or the attributes of a Flex
/// operator. Other bytes have no entries.
class CustomOptions {
 public:
  /// Borrows the bytes.
  explicit CustomOptions(std::string_view bytes);

  /// Booleans count as 0 and 1. Without a fallback, a missing key throws.
  double number(const char* key, std::optional<double> fallback = std::nullopt) const;
  int64_t integer(const char* key, std::optional<int64_t> fallback = std::nullopt) const;
  bool flag(const char* key) const { return integer(key, 0) != 0; }
  Ints integers(const char* key) const;
  std::string text(const char* key) const;

  /// Whether the bytes themselves are a FlexBuffer map.
  bool isMap() const { return isMap_; }
  /// The entries as a verified FlexBuffer map; empty if the bytes have none.
  std::string_view map() const { return isMap_ ? bytes_ : flexAttributes_; }
  /// Each key with its value as text; long values are cut short.
  std::vector<std::pair<std::string, std::string>> entries() const;

 private:
  std::string_view bytes_;
  bool isMap_ = false;
  std::string flexAttributes_;
};

}  // namespace cs
