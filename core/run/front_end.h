#pragma once

#include "core/inputs/records.h"

namespace cs {

/// The request's data go to its front end, whose outputs are the model's inputs. Where one input
/// holds several of these, as a spectrogram holds frames, the front end runs on as many overlapping
/// windows for each record. It keeps its state within a record, and throughout a sequence.
RecordsPtr openThroughFrontEnd(const ModelPtr& model, const EntryPoint& entry,
                               const InputRequest& request);

}  // namespace cs
