#include "tests/fuzz/harness.h"

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>

#include "core/base/error.h"
#include "tests/support/temp_folder.h"

namespace {

std::atomic<size_t> largestAllocation = SIZE_MAX;

}  // namespace

// ASan's own `new` ends the process where the real one would throw.
void* operator new(size_t size) {
  void* memory = size <= largestAllocation ? std::malloc(size) : nullptr;
  if (!memory) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cs::test::attempt([&] { cs::test::fuzz(cs::Bytes::copyOf(cs::asText(data, size))); });
  largestAllocation = SIZE_MAX;
  return 0;
}

namespace cs::test {

bool attempt(FunctionRef<void()> action) try {
  action();
  return true;
} catch (const Error&) {
  return false;
} catch (const std::bad_alloc&) {
  return false;
}

void expect(bool holds, std::string_view finding) {
  if (holds) return;
  fmt::print(stderr, "finding: {}\n", finding);
  std::abort();
}

void limitAllocations(size_t bytes) { largestAllocation = bytes; }

std::string scratchFile(const std::string& name, std::string_view content) {
  static const TempFolder folder;
  // Not atomically: waiting for the disk would take most of the time.
  std::ofstream(folder / name, std::ios::binary) << content;
  return folder / name;
}

}  // namespace cs::test
