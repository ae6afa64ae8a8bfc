#pragma once

namespace tenrec {

// Random operators without a seed of their own take theirs from this number, which the host picks before each load.
void set_entropy(double entropy);

}  // namespace tenrec
