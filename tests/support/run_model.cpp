#include "tests/support/run_model.h"

#include "core/run/interpreter.h"

namespace cs::test {

std::vector<Value> runModel(const ModelPtr& model, const std::vector<Value>& inputs,
                            const RunOptions& options) {
  Program program(model, options);
  return Interpreter(program).run(0, inputs);
}

std::string errorOf(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace cs::test
