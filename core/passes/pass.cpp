#include "core/passes/pass.h"

#include <algorithm>

#include "core/base/error.h"

namespace cs {

const std::vector<PassDef>& allPasses() {
  static const std::vector<PassDef> table = [] {
    std::vector<PassDef> all;
    for (const std::span<const PassDef> family : {passes::customOperators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return table;
}

const PassDef& findPass(std::string_view name) {
  const auto found = std::ranges::find(allPasses(), name, &PassDef::name);
  require(found != allPasses().end(), "there is no pass '{}'", name);
  return *found;
}

}  // namespace cs
