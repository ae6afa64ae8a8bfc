// Prints the newest opset, and then a line for each importer: its domain, its name and its first version.
#include <cstdio>
#include <string>

#include "base/text.h"
#include "onnx/import/importer_table.h"

int main() {
  using namespace tenrec;
  std::puts(text("{}", kNewestOpset).c_str());
  for (const ImporterFamily family : importer_families()) {
    for (const Importer& row : family()) {
      std::puts(text("{} {} {}", row.domain.empty() ? "ai.onnx" : row.domain, row.name, row.since).c_str());
    }
  }
}
