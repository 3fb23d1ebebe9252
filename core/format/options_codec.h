#pragma once

#include "core/format/flat_reader.h"
#include "core/format/flat_writer.h"
#include "core/ir/model.h"

namespace cs {

/// The built-in options of an Operator table, from either union.
Options readOptions(const fb::Table& op, Format format);

void writeOptions(fb::Builder& builder, fb::TableWriter& op, const Options& options, Format format);

}  // namespace cs
