#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace tenrec {

template <class Signature>
class FunctionRef;

// A callable that is borrowed for the length of a call.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Arguments...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Arguments...);
};

template <class Signature>
class Function;

// An owned, move-only callable: two small functions for each lambda, where std::function makes a class of nine.
template <class Result, class... Arguments>
class Function<Result(Arguments...)> {
 public:
  Function() = default;
  template <class Callable>
    requires(!std::is_same_v<Callable, Function> && std::is_invocable_r_v<Result, Callable&, Arguments...>)
  Function(Callable callable)
      : callable_(new Callable(std::move(callable)), [](void* erased) { delete static_cast<Callable*>(erased); }),
        invoke_([](void* erased, Arguments... arguments) -> Result {
          return (*static_cast<Callable*>(erased))(std::forward<Arguments>(arguments)...);
        }) {}

  explicit operator bool() const { return callable_ != nullptr; }
  Result operator()(Arguments... arguments) const {
    return invoke_(callable_.get(), std::forward<Arguments>(arguments)...);
  }

 private:
  std::unique_ptr<void, void (*)(void*)> callable_{nullptr, nullptr};
  Result (*invoke_)(void*, Arguments...) = nullptr;
};

}  // namespace tenrec
