#pragma once

#include <span>

#include "core/ops/op_def.h"

// Each is defined in the file of its name, beside the kernels.

namespace cs::ops {

using Family = std::span<const OpDef>;

/// Stands as the custom code of LSTM's second entry, whose operands have nothing in common with the
/// first's.
constexpr std::string_view kBasicLstm = "BASIC";

Family activations();
Family arithmetic();
Family attention();
Family audioFeatures();
Family audioSpectra();
Family audioStreams();
Family controlFlow();
Family conversions();
Family convolutions();
Family decompression();
Family detection();
Family gathers();
Family generators();
Family joins();
Family languageModels();
Family logic();
Family lstm();
Family lstmBasic();
Family math();
Family matrices();
Family normalizations();
Family paddings();
Family pooling();
Family randomNumbers();
Family rearrangements();
Family recurrent();
Family reductions();
Family reshapes();
Family resizes();
Family resources();
Family scatters();
Family searches();
Family segments();
Family signals();
Family slices();
Family softmaxes();
Family svdf();
Family tensorLists();
Family text();
Family transposedConvolutions();
Family viewOnly();

}  // namespace cs::ops
