#pragma once

namespace tenrec {

// Symbols are never freed, and a shape rule may set unknown dimensions before it works out the real ones. While one of
// these lives, `Dim::unknown` gives one and the same symbol, so planning again and again takes no memory. It is only
// for rules that run on concrete shapes, whose unknowns are all replaced.
class ProvisionalDims {
 public:
  ProvisionalDims();
  ProvisionalDims(const ProvisionalDims&) = delete;
  ProvisionalDims& operator=(const ProvisionalDims&) = delete;
  ~ProvisionalDims();
};

}  // namespace tenrec
