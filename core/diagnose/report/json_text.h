#pragma once

#include <nlohmann/json.hpp>

// For the files that write JSON, whose text the command line prints and Python reads.

namespace cs {

using Json = nlohmann::ordered_json;

/// With a line end. Bytes of a name that are not UTF-8 become U+FFFD.
inline std::string formatJson(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace cs
