#pragma once

#include "core/ir/value.h"

// Fourier transforms of real signals in int16, int32 or float32, which round where KISS FFT does,
// since TFLite Micro's are defined by it. Each row of the last axis is one signal or one spectrum,
// which holds `length / 2 + 1` pairs of a real and an imaginary part.

namespace cs {

/// Whether it is even, at least 4, and has no prime factor above 5.
bool isFftLength(int64_t length);

/// Signals shorter than `length` are padded with zeros. Integer results are divided by `length`.
void forwardFft(const Value& signals, int64_t length, Value& spectra);
/// Results of every type are divided by `length`.
void inverseFft(const Value& spectra, int64_t length, Value& signals);

}  // namespace cs
