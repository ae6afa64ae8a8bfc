// Prints the newest opset, and then a line for each operator of each table: the table, its group, its name and its
// first version.
#include <cstdio>
#include <string>

#include "base/text.h"
#include "formats/ort/blocked_layout.h"
#include "formats/ort/channels_last.h"
#include "formats/tflite/operator_table.h"
#include "onnx/import/importer_table.h"

int main() {
  using namespace tenrec;
  const auto print = [](const char* table, std::string_view group, std::string_view name, int64_t since = 1) {
    std::puts(text("{} {} {} {}", table, group, name, since).c_str());
  };
  std::puts(text("{}", kNewestOpset).c_str());
  for (const ImporterFamily family : importer_families()) {
    for (const Importer& row : family())
      print("onnx", row.domain.empty() ? "ai.onnx" : row.domain, row.name, row.since);
  }
  for (const tflite::Translator* row : tflite::all_translators())
    print("tflite", row->code == tflite::kCustom ? "Custom" : "Built-in", row->name);
  for (const std::string_view name : ort::kBlockedOperators) print("ort", ort::kBlockedDomain, name);
  for (const std::string_view name : ort::kNhwcOperators) print("ort", ort::kNhwcDomain, name);
  for (const std::string_view name : ort::kNhwcConvolutions) print("ort", kMicrosoftDomain, name);
}
