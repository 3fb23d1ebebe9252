#pragma once

#include "core/diagnose/evaluate/output_meaning.h"
#include "core/inputs/records.h"

namespace cs {

/// Turns the labels that are names into the numbers of the model's classes.
class ClassIndex {
 public:
  ClassIndex() = default;
  /// By the classes' names; else as the numbers that they spell; else, if the classes have no names
  /// and there is a label for each, in alphabetical order, which then names them in `meaning`.
  /// Throws if none of these works.
  ClassIndex(const ClassNames& labels, OutputMeaning& meaning, std::vector<std::string>& notices);

  /// A label that is no name stays as it is, and a name that it does not know gives none.
  Value numberOf(const Value& label) const;

 private:
  std::map<std::string, double, std::less<>> numbers_;
};

}  // namespace cs
