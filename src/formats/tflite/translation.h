#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/tflite/draft.h"
#include "formats/tflite/operator_table.h"
#include "formats/tflite/tensor_info.h"
#include "formats/tflite/variables.h"

namespace tenrec::tflite {

// What a tensor is in the ONNX graph, in the type that the file stores it in. All null until it is written.
struct Operand {
  Value* value = nullptr;
  Value* imaginary = nullptr;
  Resource* resource = nullptr;
};
using Operands = SmallVector<Operand>;

// One of the file's subgraphs. A tensor is read when it is first asked for.
class Routine {
 public:
  Routine(int64_t index, const FlatTable& table);

  const TensorInfo& tensor(int64_t number);

  const int64_t index;
  const FlatTable table;
  const Ints inputs;
  const Ints outputs;
  // By tensor.
  std::map<int64_t, Value*> constants;

 private:
  FlatList tensors_;
  std::map<int64_t, TensorInfo> infos_;
};

struct OperatorKind {
  std::string name;
  int32_t version = 1;
  const Translator* translator = nullptr;  // Null if it has none.
};

// The reading of one file. A subgraph is written out anew wherever it is called.
class Translation {
 public:
  Translation(FlatFile& file, OnnxModel& model);

  Routine& routine(int64_t index);
  // Writes the subgraph's operators into the draft's current scope, and gives its outputs.
  Operands call(int64_t index, const Operands& arguments, Variables& variables);
  // The same for a subgraph that prepares resources before the first run.
  void call_once(int64_t index);

  // Throws `limit` if what `write` does would be nested too deep, at that many levels more.
  void descend(size_t levels, FunctionRef<void()> write);

  OperatorKind kind_of(const FlatTable& operation) const;
  // Null if the tensor is no constant.
  Value* constant(Routine& routine, int64_t tensor);
  Resource& resource(const std::string& key, const std::string& name);

  const FlatTable root;
  Draft draft;
  Variables variables;  // Of the main graph.

 private:
  void translate(Routine& routine, int64_t position, const FlatTable& table, std::map<int64_t, Operand>& operands,
                 Variables& variables);

  FlatList codes_;
  FlatList buffers_;
  std::map<int64_t, Routine> routines_;
  std::map<std::string, Resource> resources_;
  NameSupply called_once_;
  NameSupply untranslated_;
  std::string untranslated_list_;
  size_t depth_ = 0;
};

}  // namespace tenrec::tflite
