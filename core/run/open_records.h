#pragma once

#include "core/inputs/inputs.h"

namespace cs {

/// All that a request asks for: its data, passed through its front end, with its labels. For
/// a generation, the entry point is that of `decodeSignatureOf`.
RecordsPtr openRecords(const ModelPtr& model, const EntryPoint& entry,
                       const InputRequest& request = {});

/// Whether the request's first record can be read.
bool fits(const ModelPtr& model, const EntryPoint& entry, const InputRequest& request);

}  // namespace cs
