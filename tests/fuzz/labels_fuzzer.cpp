#include "core/base/error.h"
#include "core/inputs/inputs.h"
#include "core/inputs/truths.h"
#include "tests/fuzz/harness.h"
#include "tests/support/sample_models.h"

namespace cs::test {

/// As labels, as the names of classes, and as a table of records with a column of labels.
void fuzz(const Bytes& input) {
  static const ModelPtr model = makeFloatChain();
  limitAllocations(16 << 20);
  const InputSource source = InputSource::file(scratchFile("table.csv", input.text()));
  attempt([&] { readClassNames(source); });
  attempt([&] {
    const auto nameOf = [](int64_t record) { return fmt::format("cats/{}.png", record); };
    readLabelFile(source, 3, nameOf, {2}).truths.of(2);
  });
  const InputSet set(model, entryPoint(*model), {.sources = {source}, .splitsBatch = true});
  set.read(set.size() - 1);
}

}  // namespace cs::test
