// TFLite Micro's Signal operators, at their first execution. The numbers of the Fourier transforms,
// the logarithm, PCAN and the scaling of -32768 are those of TFLite Micro at 90b983c.

#include <fmt/core.h>

#include "tests/core/ops/operator_case.h"

namespace cs::test {
namespace {

Value samples(const Ints& elements) { return stored(DType::Int16, elements); }
Value energies(const Ints& elements) { return stored(DType::Uint32, elements); }
Value sums(const Ints& elements) { return stored(DType::Uint64, elements); }

Setting fft(const char* name, int length) {
  return {name, fmt::format(R"({{"fft_length": {}}})", length)};
}

OperatorCases spectra() {
  return {
      {{"SignalWindow", R"({"shift": 2})"},
       {samples({10, -7, 30000, -30000}).reshaped({2, 2}), samples({6, 9})},
       {samples({15, -16, 32767, -32768}).reshaped({2, 2})}},
      {"SignalFftAutoScale", {samples({3, -1000})}, {samples({96, -32000}), whole(5)}},
      {"SignalFftAutoScale", {samples({0, 0})}, {samples({0, 0}), whole(0)}},
      {"SignalFftAutoScale", {samples({-32768, 3, -7})}, {samples({0, 12288, -28672}), whole(12)}},
      {fft("SignalRfft", 16),
       {samples({30000, -1234, 77, -32768, 901})},
       {samples({-189, 0, 1023, 1861, 3212, 1497, 3733, -660, 1926, -1970, 9, -765, 425, 1506, 2732,
                 1980, 4059, 0})}},
      {fft("SignalRfft", 30),
       {samples({30000, -1234, 77, -32768, 901, 5, -20000, 12345, 3, -999, 25000})},
       {samples({444,  0,    -472, 162,  369,  2031, 2498, 1022, 1570,  -481,  1210,
                 424,  2161, -215, 1178, -991, 1116, -356, 1106, -1538, -1410, -1067,
                 -874, 2223, 2199, 1846, 1871, -132, 1269, 384,  1954,  0})}},
      {fft("SignalRfft", 6),
       {list({2000000000, -123456789, 77, -999999999})},
       {list({146090548, 0, 489711926, 17819441, 176954725, 17819464, 520576144, 0})}},
      {fft("SignalRfft", 4),
       {floats({2, 3}, {1, 2, 3, 0, 1, 0})},
       {floats({2, 6}, {6, 0, -2, -2, 2, 0, 1, 0, 0, -1, -1, 0})}},
      {fft("SignalIrfft", 4), {vec({6, 0, -2, -2, 2, 0})}, {vec({1, 2, 3, 0})}},
      {fft("SignalIrfft", 8),
       {samples({9000, 0, -1234, 77, -32768, 901, 555, 20000, -7, 0})},
       {samples({-7237, -2963, 14295, -1881, -6897, 4765, 4335, 4583})}},
      {{"SignalEnergy", R"({"start_index": 1, "end_index": 3})"},
       {samples({1, 1, 3, -4, -32768, -32768, 1, 1})},
       {energies({0, 25, 1L << 31, 0})}},
  };
}

OperatorCases features() {
  return {
      {{"SignalFilterBank", R"({"num_channels": 2})"},
       {energies({1, 10, 100, 4'000'000'000}), samples({1, 2, 3, 4}), samples({5, 6, 7, 8}),
        samples({0, 1, 3}), samples({0, 1, 3}), samples({1, 2, 1})},
       {sums({5 + 20 + 300, 60 + 700 + 16'000'000'000})}},
      {"SignalFilterBankSquareRoot",
       {sums({0, 12, 13, UINT32_MAX, 1L << 32, -1}), whole(0)},
       {energies({0, 3, 4, 65535, 65536, UINT32_MAX})}},
      {"SignalFilterBankSquareRoot", {sums({10000}), whole(3)}, {energies({12})}},
      {{"SignalFilterBankSpectralSubtraction",
        R"({"num_channels": 2, "smoothing": 4, "one_minus_smoothing": 12,
            "alternate_smoothing": 15, "alternate_one_minus_smoothing": 1, "smoothing_bits": 1,
            "spectral_subtraction_bits": 4, "min_signal_remaining": 2})"},
       {energies({160, 160})},
       {energies({120, 20}), energies({80, 300})}},
      {{"SignalPCAN", R"({"snr_shift": 6})"},
       {energies({900, 900, 40, 100000}), energies({0, 2, 3, 13}),
        samples({500, 400, 300, -90, 12, 0, 200, -70, 9, 0, 150, -50, 7})},
       {energies({47, 16, 0, 2890})}},
      {{"SignalFilterBankLog", R"({"input_correction_bits": 3, "output_scale": 1600})"},
       {energies({0, 1, 77, 12345, 400000000, 1 << 29})},
       {samples({0, 3327, 10277, 18401, 32767, 0})}},
  };
}

OperatorCases streams() {
  return {
      {{"SignalDelay", R"({"delay_length": 1})"},
       {samples({1, 2, 3, 4}).reshaped({2, 2})},
       {samples({0, 1, 0, 3}).reshaped({2, 2})}},
      {{"SignalFramer", R"({"frame_size": 3, "frame_step": 2, "prefill": true})"},
       {samples({1, 2, 3, 4})},
       {samples({0, 1, 2, 2, 3, 4}).reshaped({2, 3}), bools({}, {1})}},
      {{"SignalFramer", R"({"frame_size": 3, "frame_step": 2, "prefill": false})"},
       {samples({1, 2, 3, 4})},
       {samples({0, 0, 0, 1, 2, 3}).reshaped({2, 3}), bools({}, {0})}},
      {{"SignalStacker", R"({"num_channels": 2, "stacker_left_context": 2,
                             "stacker_right_context": 0, "stacker_step": 1})"},
       {samples({1, 2})},
       {samples({1, 2, 1, 2, 1, 2}), bools({}, {1})}},
      {{"SignalOverlapAdd", R"({"frame_step": 2})"},
       {samples({1, 2, 30000, 30000, 5, 6}).reshaped({2, 3})},
       {samples({1, 2, 32767, 5})}},
      {{"SignalOverlapAdd", R"({"frame_step": 1})"}, {ramp({3, 2})}, {vec({0, 3, 7})}},
  };
}

}  // namespace

OperatorCases signalCases() { return joined({spectra(), features(), streams()}); }

}  // namespace cs::test
