// Usage: run_cases RESULTS CASE...
// Runs cases in ONNX's test layout. Output K of data set N of the I-th case goes to RESULTS/I-N-K.pb, in the form of
// the case's own files, and an error to RESULTS/I.txt.
#include <thread>

#include "base/error.h"
#include "base/thread_pool.h"
#include "case_values.h"
#include "files.h"
#include "onnx/read/reader.h"
#include "runtime/model/loader.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

bool bind_inputs(Model& model, const std::string& data_set) {
  if (!read_file(data_set + "/output_0.pb")) return false;
  for (size_t index = 0; index < model.signature().inputs.size(); ++index)
    model.bind_input(index, read_input(data_set, index, model.signature().inputs[index].type));
  return true;
}

void run_case(const std::string& folder, const std::string& results) {
  const std::string file = read_file(folder + "/model.onnx").value();
  const std::unique_ptr<Model> loaded = load_model(read_onnx(source_of(file)), {});
  Model& model = *loaded;
  State state(model.signature());
  for (size_t set = 0; bind_inputs(model, text("{}/test_data_set_{}", folder, set)); ++set) {
    model.run(state);
    for (size_t index = 0; index < model.signature().outputs.size(); ++index) {
      HostValue output = *model.output(index);
      std::string bytes;
      write_value(output.decode(), model.signature().outputs[index].type.optional).write([&](std::string_view piece) {
        bytes += piece;
      });
      write_file(text("{}-{}-{}.pb", results, set, index), bytes);
    }
  }
}

}  // namespace
}  // namespace tenrec

int main(int count, char** arguments) {
  using namespace tenrec;
#ifndef __wasm__
  set_thread_count(2);
  const std::jthread worker(serve_pool, 1);
#endif
  for (int index = 2; index < count; ++index) {
    const std::string results = text("{}/{}", arguments[1], index - 2);
    try {
      run_case(arguments[index], results);
    } catch (const Error& error) {
      write_file(results + ".txt", error.message);
    }
    forget_strings_after(0);
  }
  stop_pool();
}
