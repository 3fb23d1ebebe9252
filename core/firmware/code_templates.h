#pragma once

#include <string_view>

// The three files of an export, in the style of TFLite Micro. They need neither a heap nor a printf
// that knows floats.

namespace cs::templates {

/// The first line of each, by which a later export knows what it may replace.
constexpr std::string_view kMark = "// Written by Circlescope for TFLite Micro.";

constexpr std::string_view kHeader = R"(@MARK@
//
@PORTS@
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"
#include "tensorflow/lite/micro/micro_resource_variable.h"

namespace @NAMESPACE@ {

// For tflite::GetModel.
constexpr size_t kDataSize = @DATA_SIZE@;
alignas(16) extern const unsigned char kData[kDataSize];

// The arena that it needs on a 32-bit device. Declare it with alignas(16).
#ifdef CMSIS_NN
constexpr size_t kArenaSize = @CMSIS_ARENA@;
#else
constexpr size_t kArenaSize = @ARENA@;  // With the reference kernels.
#endif

using Resolver = tflite::MicroMutableOpResolver<@OPERATOR_COUNT@>;
TfLiteStatus AddOperators(Resolver& resolver);

// The interpreter's fifth argument: a table outside the arena, or null for a model that needs none.
// It ends the table of the call before.
tflite::MicroResourceVariables* NewVariables();

// These two are in @CHECK_FILE@. Each runs the model once from a fresh state, with an
// interpreter of its own, so no other may be using the arena or the variables.

// Whether the exported input gives the outputs that Circlescope computed. It logs why not.
bool SelfTest(uint8_t* arena, size_t arena_size);

// Logs the inputs and the results of every operator, for `circlescope compare MODEL LOG`. `inputs`
// points to the data of each input; without it, the self-test's are used.
bool PrintLayers(uint8_t* arena, size_t arena_size, const void* const* inputs = nullptr);

}  // namespace @NAMESPACE@
)";

constexpr std::string_view kModel = R"(@MARK@

#include "@HEADER_FILE@"

namespace @NAMESPACE@ {

TfLiteStatus AddOperators(Resolver& resolver) {
@REGISTRATIONS@  return kTfLiteOk;
}

tflite::MicroResourceVariables* NewVariables() {
@NEW_VARIABLES@
}

alignas(16) const unsigned char kData[kDataSize] = {
@DATA@
};

}  // namespace @NAMESPACE@
)";

constexpr std::string_view kNewVariables = R"(  constexpr int kCount = @COUNT@;
  // An allocator's own records, and five words for each variable.
  alignas(16) static uint8_t table[(96 + 5 * kCount) * sizeof(void*)];
  return tflite::MicroResourceVariables::Create(
      tflite::MicroAllocator::Create(table, sizeof(table)), kCount);)";

constexpr std::string_view kCheck = R"code(@MARK@

#include <cmath>
#include <cstring>

#include "@HEADER_FILE@"
#include "tensorflow/lite/micro/memory_helpers.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_log.h"

namespace @NAMESPACE@ {
namespace {

struct Expected {
  const unsigned char* data;
  size_t bytes;
  // How far an element may be off: in steps, for integers.
  float tolerance;
};

@VALUES@const void* const kInputs[] = {@INPUTS@nullptr};
const Expected kOutputs[] = {
@OUTPUTS@};

template <class T>
T Load(const void* data, size_t index) {
  T element;
  memcpy(&element, static_cast<const char*>(data) + index * sizeof(T), sizeof(T));
  return element;
}

// How a tensor's bytes are read. A type that is no plain number counts as its bytes.
struct Elements {
  TfLiteType type;
  const void* data;

  size_t size() const {
    switch (type) {
      case kTfLiteInt16: return 2;
      case kTfLiteInt32: case kTfLiteUInt32: case kTfLiteFloat32: return 4;
      case kTfLiteInt64: case kTfLiteUInt64: return 8;
      default: return 1;
    }
  }

  // Of a float, its bits.
  int64_t integer(size_t index) const {
    switch (type) {
      case kTfLiteInt8: return Load<int8_t>(data, index);
      case kTfLiteInt16: return Load<int16_t>(data, index);
      case kTfLiteInt32: return Load<int32_t>(data, index);
      case kTfLiteUInt32: case kTfLiteFloat32: return Load<uint32_t>(data, index);
      case kTfLiteInt64: case kTfLiteUInt64: return Load<int64_t>(data, index);
      default: return Load<uint8_t>(data, index);
    }
  }

  bool IsNear(const Elements& other, size_t index, float tolerance) const {
    if (type == kTfLiteFloat32) {
      const float a = Load<float>(data, index);
      const float b = Load<float>(other.data, index);
      return (a <= b + tolerance && a >= b - tolerance) || (std::isnan(a) && std::isnan(b));
    }
    const int64_t a = integer(index);
    const int64_t b = other.integer(index);
    const uint64_t up = static_cast<uint64_t>(a) - static_cast<uint64_t>(b);
    return (a > b ? up : 0 - up) <= static_cast<uint64_t>(tolerance);
  }

  // Writes at most 21 characters, and returns their end. A float is its bits, in hex.
  char* Spell(size_t index, char* text) const {
    const int64_t number = integer(index);
    const bool is_float = type == kTfLiteFloat32;
    const unsigned base = is_float ? 16 : 10;
    uint64_t rest = static_cast<uint64_t>(number);
    *text++ = ' ';
    if (is_float) {
      *text++ = '0';
      *text++ = 'x';
    } else if (number < 0 && type != kTfLiteUInt64) {
      *text++ = '-';
      rest = 0 - rest;
    }
    char digits[20];
    int count = 0;
    for (; rest > 0 || count < (is_float ? 8 : 1); rest /= base) {
      digits[count++] = "0123456789abcdef"[rest % base];
    }
    while (count > 0) *text++ = digits[--count];
    *text = '\0';
    return text;
  }

  // Lines stay short, since many ports cut them off.
  void Print(size_t bytes) const {
    char line[100];
    char* end = line;
    for (size_t index = 0; index < bytes / size(); ++index) {
      end = Spell(index, end);
      if (end - line < 72 && index + 1 < bytes / size()) continue;
      MicroPrintf("%s", line);
      end = line;
    }
  }
};

// As its own profiler, it sees each result before the arena is reused, and so needs no larger one.
class Run : private tflite::MicroProfilerInterface, public tflite::MicroInterpreter {
 public:
  Run(const Resolver& resolver, uint8_t* arena, size_t arena_size, bool prints)
      : MicroInterpreter(tflite::GetModel(kData), resolver, arena, arena_size, NewVariables(),
                         this),
        prints_(prints) {}
  static void operator delete(void*) {}

  bool On(const void* const* data) {
    if (AllocateTensors() != kTfLiteOk) return false;
    for (size_t i = 0; i < inputs_size(); ++i) {
      memcpy(input(i)->data.data, data[i], input(i)->bytes);
      if (!prints_) continue;
      // "input 1" alone could be taken for a tensor that is named input_1.
      MicroPrintf("tensor %d: input %d:", static_cast<int>(inputs().Get(i)), static_cast<int>(i));
      Elements{input(i)->type, data[i]}.Print(input(i)->bytes);
    }
    return Invoke() == kTfLiteOk;
  }

 private:
  uint32_t BeginEvent(const char* tag) override {
    if (depth_ == 0) tag_ = tag;
    return depth_++;
  }

  void EndEvent(uint32_t) override {
    if (--depth_ > 0 || !prints_) return;
    const auto* operators = tflite::GetModel(kData)->subgraphs()->Get(0)->operators();
    const auto* results = operators->Get(node_)->outputs();
    for (uint32_t i = 0; results != nullptr && i < results->size(); ++i) {
      const int index = results->Get(i);
      const TfLiteEvalTensor* tensor = context().GetEvalTensor(&context(), index);
      size_t bytes = 0;
      if (tensor->type == kTfLiteResource || tensor->data.data == nullptr ||
          tflite::TfLiteEvalTensorByteLength(tensor, &bytes) != kTfLiteOk) {
        continue;
      }
      if (i == 0) {
        MicroPrintf("node %d %s:", static_cast<int>(node_), tag_);
      } else {
        MicroPrintf("tensor %d:", index);
      }
      Elements{tensor->type, tensor->data.data}.Print(bytes);
    }
    ++node_;
  }

  bool prints_;
  uint32_t depth_ = 0;
  uint32_t node_ = 0;
  const char* tag_ = "";
};

bool Matches(int port, const TfLiteTensor& output, const Expected& expected) {
  if (output.bytes != expected.bytes) {
    MicroPrintf("Self-test: output %d has another size than expected.", port);
    return false;
  }
  const Elements got{output.type, output.data.data};
  const Elements wanted{output.type, expected.data};
  for (size_t index = 0; index < expected.bytes / got.size(); ++index) {
    if (got.IsNear(wanted, index, expected.tolerance)) continue;
    char got_text[24];
    char wanted_text[24];
    got.Spell(index, got_text);
    wanted.Spell(index, wanted_text);
    MicroPrintf("Self-test: element %d of output %d is%s where%s is expected.",
                static_cast<int>(index), port, got_text, wanted_text);
    return false;
  }
  return true;
}

}  // namespace

bool SelfTest(uint8_t* arena, size_t arena_size) {
  Resolver resolver;
  if (AddOperators(resolver) != kTfLiteOk) return false;
  Run run(resolver, arena, arena_size, false);
  if (!run.On(kInputs)) return false;
  int port = 0;
  for (const Expected& expected : kOutputs) {
    if (!Matches(port, *run.output(port), expected)) return false;
    ++port;
  }
  return true;
}

bool PrintLayers(uint8_t* arena, size_t arena_size, const void* const* inputs) {
  Resolver resolver;
  if (AddOperators(resolver) != kTfLiteOk) return false;
  return Run(resolver, arena, arena_size, true).On(inputs != nullptr ? inputs : kInputs);
}

}  // namespace @NAMESPACE@
)code";

}  // namespace cs::templates
