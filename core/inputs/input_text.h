#pragma once

#include "core/data/data_set.h"
#include "core/inputs/input_request.h"
#include "core/inputs/truths.h"
#include "core/ir/tensor.h"

// Text and raw bytes have no shape of their own, so the tensor that takes them gives it.

namespace cs {

/// With `isSequence`, as many records as the data hold, stacked. Other forms of data are returned
/// as they are.
Value arrayFor(const Datum& datum, const Tensor& tensor, bool isSequence,
               std::vector<std::string>& notices);

struct TableOfRecords {
  /// With a first axis that counts them.
  Value records;
  Truths truths;
};

/// A table with a row for each record, and perhaps a column of labels. Nothing if it is no such
/// table, or if it is one record as a whole and the request does not split batches.
std::optional<TableOfRecords> tableOfRecords(const Datum& datum, const Tensor& tensor,
                                             const InputRequest& request,
                                             std::vector<std::string>& notices);

}  // namespace cs
