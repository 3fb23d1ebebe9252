#include "core/python/scripting.h"

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/python/captures.h"
#include "core/python/metric.h"
#include "core/python/rules.h"
#include "core/python/script_hooks.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

class Python : public Scripting {
 public:
  explicit Python(std::shared_ptr<PythonCaller> caller) : caller_(std::move(caller)) {}
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;

  ~Python() override {
    if (!handle_) return;
    const PyGILState_STATE gil = PyGILState_Ensure();
    *handle_ = {};
    PyGILState_Release(gil);
  }

  std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::stop_token& stop) override {
    try {
      return makeHooks(caller_, RunKind::Debugged, path, {});
    } catch (const Error&) {
      throwIfCancelled(stop);
      throw;
    }
  }

  CustomMetric loadMetric(const std::string& path) override {
    return cs::loadMetric(caller_, path);
  }

  RulesPtr loadRules(const std::string& path) override {
    rules_ = {};
    return (rules_ = cs::loadRules(caller_, path)).rules;
  }

  Reference capture(const CaptureRequest& request) override {
    return cs::capture(*caller_, request);
  }

  Predicate compileCondition(const std::string& expression) override {
    SharedObject condition;
    caller_->run([&] {
      condition = share(fromPackage("_conditions", "compile_condition")(toPython(expression)));
    });
    return [caller = caller_, condition](const OperatorEvent& event) {
      bool holds = false;
      caller->run([&] { holds = py::bool_((*condition)(eventTupleOf(event))); });
      return holds;
    };
  }

  void interrupt() override { caller_->interrupt(); }

  /// `action` gets the `_console.Console`, with the GIL.
  void withConsole(Session& session, FunctionRef<void(const py::object&)> action) {
    caller_->run([&] {
      if (!console_) {
        auto handle = std::make_unique<SessionHandle>(SessionHandle{
            .session = &session, .caller = caller_, .thread = std::this_thread::get_id()});
        SessionHandle* const address = handle.get();
        sharedHandle_ = share(py::cast(std::move(handle)));
        handle_ = address;
        console_ = share(fromPackage("_console", "Console")(*sharedHandle_));
      }
      action(*console_);
    });
  }

 private:
  std::shared_ptr<PythonCaller> caller_;
  /// Python owns it, through `sharedHandle_`.
  SessionHandle* handle_ = nullptr;
  SharedObject sharedHandle_;
  SharedObject console_;
  LoadedRules rules_;
};

void withConsole(Session& session, FunctionRef<void(const py::object&)> action) {
  auto* python = dynamic_cast<Python*>(session.scripting());
  require(python != nullptr, "Python is not available");
  python->withConsole(session, action);
}

}  // namespace

std::unique_ptr<Scripting> makePythonWith(std::shared_ptr<PythonCaller> caller) {
  return std::make_unique<Python>(std::move(caller));
}

std::unique_ptr<Scripting> makePython(Session& session) {
  const auto printer = [&](bool isError) {
    return [&session, isError](std::string text) {
      session.listener().printed(std::move(text), isError);
    };
  };
  return makePythonWith(std::make_shared<PythonCaller>(PythonCaller::Host{
      .output = printer(false),
      .errors = printer(true),
      .tracebacks = printer(true),
      .isInterrupted = [&session] { return session.stopToken().stop_requested(); }}));
}

void runInConsole(Session& session, const std::string& source) {
  withConsole(session,
              [&](const py::object& console) { console.attr("execute")(toPython(source)); });
}

std::vector<std::string> completeInConsole(Session& session, const std::string& text) {
  std::vector<std::string> words;
  withConsole(session, [&](const py::object& console) {
    for (const py::handle word : console.attr("complete")(toPython(text)))
      words.push_back(utf8Of(word));
  });
  return words;
}

}  // namespace cs
