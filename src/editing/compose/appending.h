#pragma once

#include <string>

#include "editing/transaction.h"

namespace tenrec {

// Copies the main graph of `other`, which may be the document that is edited, into the scope, and returns the copies of
// its outputs. Each of its `inputs` reads that of the `sources`, and the rest become the scope's. Names get the prefix,
// and a number too if they are taken. The lower of the two opsets is raised, but `other` stays as it is.
Values append(Transaction& edit, Scope& scope, const Document& other, const Values& inputs, const Values& sources,
              const std::string& prefix);

}  // namespace tenrec
