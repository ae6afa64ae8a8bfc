// Usage: run_cases RESULTS CASE...
// Runs cases in ONNX's test layout. Output K of data set N of the I-th case goes to RESULTS/I-N-K.pb, in the form of
// the case's own files, and an error to RESULTS/I.txt.
#include <thread>

#include "base/error.h"
#include "base/thread_pool.h"
#include "files.h"
#include "onnx/message.h"
#include "onnx/read/reader.h"
#include "onnx/read/tensor_reader.h"
#include "onnx/write/tensor_writer.h"
#include "runtime/model/loader.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

// The fields of SequenceProto and OptionalProto, which number them alike.
constexpr uint32_t kTensorField = 3;
constexpr uint32_t kSequenceField = 5;

Tensor read_value(std::string_view message, ValueType type) {
  ExternalFiles external_files;
  const auto read_tensor = [&](std::string_view tensor) { return TensorReader(nullptr, external_files).read(tensor); };
  const bool is_tensor = type.container == Container::Tensor;
  if (type.optional) {
    message = find_bytes(message, is_tensor ? kTensorField : kSequenceField);
    if (message.empty()) return {};
  }
  if (is_tensor) return read_tensor(message).loaded();
  std::vector<Tensor> items;
  for (Message sequence(message); sequence.next();) {
    if (sequence.field() == kTensorField) items.push_back(read_tensor(sequence.bytes()).loaded());
  }
  return Tensor::sequence(type.element, std::move(items));
}

// The engine's own strings last for one run only, so they are spelled out first.
HostValue to_host(const Tensor& value) {
  HostValue host;
  if (!value.is_none()) host.encode(value);
  return host;
}

MessageWriter write_value(const Tensor& value, bool is_optional) {
  MessageWriter message;
  if (is_optional) {
    const uint32_t field = value.container() == Container::Tensor ? kTensorField : kSequenceField;
    if (!value.is_none()) message.message(field, write_value(value, false));
  } else if (value.container() == Container::Tensor) {
    return TensorWriter({}, 0).write(value, {}, false);
  } else {
    for (const Tensor& item : value.items()) message.message(kTensorField, write_value(item, false));
  }
  return message;
}

bool bind_inputs(Model& model, const std::string& data_set) {
  if (!read_file(data_set + "/output_0.pb")) return false;
  for (size_t index = 0; index < model.signature().inputs.size(); ++index) {
    const std::string file = read_file(text("{}/input_{}.pb", data_set, index)).value();
    model.bind_input(index, to_host(read_value(file, model.signature().inputs[index].type)));
  }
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
