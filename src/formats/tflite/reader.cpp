#include "formats/tflite/reader.h"

#include <map>

#include "formats/annotations.h"
#include "formats/tflite/emitter.h"
#include "formats/tflite/schema.h"
#include "formats/tflite/translation.h"

namespace tenrec {
namespace {

using namespace tflite;

constexpr uint32_t kSchemaVersion = 3;

// LiteRT's interpreter runs the first subgraph, and so does this.
FlatTable main_signature(const FlatTable& root) {
  for (const FlatTable signature : root.list(fields::model::kSignatures)) {
    if (signature.scalar<uint32_t>(fields::signature::kSubgraph) == 0) return signature;
  }
  return {};
}

// A tensor that is listed several times may have as many names.
std::vector<std::string> name_ports(Translation& translation, const Ints& tensors, const FlatList& aliases,
                                    const char* kind) {
  using namespace fields::signature_port;
  std::multimap<int64_t, std::string_view> given;
  for (const FlatTable alias : aliases) given.emplace(alias.scalar<uint32_t>(kTensor), alias.string(kName));
  std::vector<std::string> names;
  for (const int64_t tensor : tensors) {
    const TensorInfo& info = translation.routine(0).tensor(tensor);
    if (info.is_complex || info.type == ElementType::Undefined)
      fail(ErrorCode::Unsupported, "{} \"{}\" is complex, a resource or a variant, which is not supported", kind,
           info.name);
    std::string name = info.name;
    if (const auto found = given.lower_bound(tensor); found != given.end() && found->first == tensor)
      name = given.extract(found).mapped();
    translation.draft.file().spend(name.size() + sizeof(Value));
    names.push_back(translation.draft.fresh_name(name.empty() ? kind : name));
  }
  return names;
}

void declare(Value& port, const std::string& name, const TensorInfo& info, Translation& translation,
             Metadata& metadata) {
  port.graph().rename(port, name);
  port.type = info.declared_type();
  // ONNX wants a rank. Where this is wrong, the one that the engine infers replaces it.
  if (!port.has_rank()) port.type.dims.emplace();
  const Coding& coding = info.coding;
  translation.draft.file().spend(sizeof(double) * coding.scales.size());
  if (!coding.scales.empty()) annotate_quantization(metadata, name, coding.scales, coding.zero_points, coding.axis);
}

// Each dynamic size gets a name of its own, by which `dims` can fix it.
Dims input_dims(const std::string& name, const TensorInfo& info) {
  Dims dims;
  for (const int64_t size : info.dims)
    dims.push_back(size == TensorInfo::kDynamic ? Dim::symbol(text("{}_dim{}", name, dims.size())) : Dim(size));
  return dims;
}

}  // namespace

std::unique_ptr<OnnxModel> read_tflite(FlatFile& file) {
  auto model = std::make_unique<OnnxModel>();
  Metadata& metadata = model->metadata;
  Graph& graph = model->graph;
  Translation translation(file, *model);
  const FlatTable& root = translation.root;
  const auto version = root.scalar<uint32_t>(fields::model::kVersion);
  require(version == kSchemaVersion, "{} is damaged, or of a version of TFLite that never was in use: {}",
          file.source().name, version);
  require(!root.list(fields::model::kSubgraphs).empty(), "{} has no graph", file.source().name);

  Routine& main = translation.routine(0);
  const FlatTable signature = main_signature(root);
  const std::vector input_names =
      name_ports(translation, main.inputs, signature.list(fields::signature::kInputs), "input");
  const std::vector output_names =
      name_ports(translation, main.outputs, signature.list(fields::signature::kOutputs), "output");

  Operands arguments;
  for (const std::string& name : input_names) {
    const TensorInfo& info = main.tensor(main.inputs[arguments.size()]);
    Value& input = graph.add_input({});
    declare(input, name, info, translation, metadata);
    input.type.dims = input_dims(name, info);
    arguments.push_back({&input});
  }
  const Operands results = translation.call(0, arguments, translation.variables);

  std::vector<bool> is_output(graph.value_id_limit());
  for (size_t slot = 0; slot < results.size(); ++slot) {
    Value* output = results[slot].value;
    require(output != nullptr, "output \"{}\" is a resource", output_names[slot]);
    if (output->producer() == nullptr || is_output[output->id()]) {
      output = Emitter(translation.draft, output_names[slot]).emit("Identity", {output});
    } else {
      is_output[output->id()] = true;
    }
    declare(*output, output_names[slot], main.tensor(main.outputs[slot]), translation, metadata);
    graph.add_output(*output);
  }
  translation.variables.become_state(metadata);
  translation.draft.finish();

  metadata.producer_name = "TFLite";
  metadata.description = root.string(fields::model::kDescription);
  metadata.graph_name =
      signature ? signature.string(fields::signature::kKey) : main.table.string(fields::subgraph::kName);
  model->file_size = file.source().size;
  return model;
}

}  // namespace tenrec
