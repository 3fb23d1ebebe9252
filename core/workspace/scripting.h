#pragma once

#include <stop_token>

#include "core/run/breakpoint.h"

namespace cs {

class RuleSet;
struct CaptureRequest;
struct Reference;

/// Python, as a Session needs it. All but `interrupt` belongs to the session's thread, and whatever
/// a script raises becomes an Error with its traceback.
class Scripting {
 public:
  virtual ~Scripting() = default;

  virtual std::unique_ptr<Hooks> loadHooks(const std::string& path,
                                           const std::stop_token& stop) = 0;
  /// A CustomMetric.
  virtual std::function<double(const std::vector<Value>&, const Value&)> loadMetric(
      const std::string& path) = 0;
  /// They work on this thread only, and until the next call.
  virtual std::shared_ptr<const RuleSet> loadRules(const std::string& path) = 0;
  virtual Reference capture(const CaptureRequest& request) = 0;
  virtual Predicate compileCondition(const std::string& expression) = 0;
  /// Makes the Python code that is running now, if any, raise an exception. It does not block.
  virtual void interrupt() = 0;
};

}  // namespace cs
