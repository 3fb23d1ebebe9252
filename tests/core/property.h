#pragma once

#include <initializer_list>

#include "core/base/function_ref.h"
#include "core/ir/shape.h"

// Seeded RapidCheck properties, behind plain functions because its headers are slow to compile.

namespace cs::test {

/// Runs `property`, which throws to fail, on `cases` sets of choices. A failure is shrunk, and
/// fails the current test.
void forAll(int cases, FunctionRef<void()> property);

/// Inside a property: a number from `lowest` to `highest`, both included.
int64_t pick(int64_t lowest, int64_t highest);
inline bool pickBool() { return pick(0, 1) == 1; }
/// `count` numbers.
Ints pickEach(int64_t count, int64_t lowest, int64_t highest);

template <class T>
T pickFrom(std::initializer_list<T> choices) {
  return choices.begin()[pick(0, std::ssize(choices) - 1)];
}

}  // namespace cs::test
