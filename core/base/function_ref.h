#pragma once

#include <type_traits>
#include <utility>

namespace cs {

template <class Signature>
class FunctionRef;

/// A borrowed callable. It lets a loop live in a .cpp file instead of a template.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef> &&
             std::is_invocable_v<const Callable&, Args...>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return invoke_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Args...);
};

}  // namespace cs
