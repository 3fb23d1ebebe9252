#include "core/ir/schema.h"

#include <algorithm>

namespace cs {

const OptionTable* findOptionTable(int tag) {
  const auto tables = optionTables();
  const auto found = std::ranges::lower_bound(tables, tag, {}, &OptionTable::tag);
  return found != tables.end() && found->tag == tag ? &*found : nullptr;
}

std::string_view enumeratorName(std::span<const Enumerator> enumerators, int64_t value) {
  const auto found = std::ranges::lower_bound(enumerators, value, {}, &Enumerator::value);
  return found != enumerators.end() && found->value == value ? found->name : "";
}

}  // namespace cs
