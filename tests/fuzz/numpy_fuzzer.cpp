#include "core/data/npy.h"
#include "tests/fuzz/harness.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  limitAllocations(16 << 20);
  if (input.text().starts_with("PK")) {
    readNpz(ByteSource(input));
  } else {
    toNumpy(parseNpy(input));
  }
}

}  // namespace cs::test
