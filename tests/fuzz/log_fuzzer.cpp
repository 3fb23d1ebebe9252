#include "core/diagnose/match/reference.h"
#include "core/firmware/device_profile.h"
#include "tests/fuzz/harness.h"
#include "tests/support/sample_models.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  static const ModelFacts facts(makeLoop(9));
  limitAllocations(16 << 20);
  attempt([&] { referenceInLog(input.text(), "the log"); });
  const DeviceProfile profile = readDeviceProfile(facts, std::string(input.text()));
  profileAsText(facts.model(), profile);
  profileAsJson(facts.model(), profile);
}

}  // namespace cs::test
