#pragma once

#include "core/ir/value.h"

namespace cs {

/// What a kernel makes of a weight operand, kept for as long as the same bytes arrive.
class DerivedValue {
 public:
  const Value& of(const Value& source, Value (*derive)(const Value&)) {
    if (!derived_ || source.source().data() != source_.data()) {
      derived_ = derive(source);
      source_ = source.source();
    }
    return derived_;
  }

 private:
  Bytes source_;
  Value derived_;
};

}  // namespace cs
