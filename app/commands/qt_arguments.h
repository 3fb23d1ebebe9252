#pragma once

#include <string>

namespace cs {

/// A command line of the program's name alone, so that Qt takes none of our options for its own. It
/// must outlive the application.
struct QtArguments {
  std::string name = "circlescope";
  char* first = name.data();
  int count = 1;
};

}  // namespace cs
