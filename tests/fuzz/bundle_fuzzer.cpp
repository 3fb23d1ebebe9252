#include "core/format/bundles.h"
#include "tests/fuzz/harness.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  limitAllocations(16 << 20);
  const std::optional<Bundle> bundle = readBundle(ByteSource(input));
  if (!bundle) return;
  attempt([&] { specialTokensOf(*bundle); });
  const std::string path = scratchFile("bundle", "");
  writeBundle(
      *bundle, findModelSection(*bundle, {}), [](ByteSink write) { write("another"); }, path);
  std::optional<Bundle> saved;
  attempt([&] { saved = readBundle(ByteSource::open(path)); });
  expect(saved && saved->sections.size() == bundle->sections.size(),
         "a saved bundle does not open with all its sections");
}

}  // namespace cs::test
