#pragma once

#include <algorithm>
#include <vector>

namespace cs {

/// Leaves each item once, ascending.
template <class T>
void sortUnique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace cs
