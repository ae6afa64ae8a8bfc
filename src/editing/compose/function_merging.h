#pragma once

#include <string>
#include <vector>

#include "editing/transaction.h"

namespace tenrec {

// Gives the model that is edited the functions of another. Those that both have are shared if they are all alike, and
// otherwise, since one may call another, all come under new names.
class FunctionMerger {
 public:
  FunctionMerger(Transaction& edit, const OnnxModel& other);

  // Makes the copy of one of the other model's nodes call the same functions as the original, in its subgraphs too.
  // Throws `invalid-graph` if a function of this model would take the place of its operator.
  void redirect(Node& copy) const;

 private:
  const ImportSession ours_;
  const ImportSession theirs_;
  std::string suffix_;  // For the names that both have.
};

}  // namespace tenrec
