#include "onnx/read/reader.h"

#include <algorithm>
#include <cstdlib>

#include "base/buffer.h"
#include "base/checked.h"
#include "onnx/fields.h"
#include "onnx/read/graph_reader.h"
#include "onnx/read/other_formats.h"
#include "onnx/read/reader_parts.h"
#include "onnx/read/skeleton.h"

namespace tenrec {
namespace {

using fields::pair::kFirst;
using fields::pair::kSecond;

// Grows the heap once for a graph's nodes, and not time and again as they come.
void make_room_for_nodes(std::string_view graph) {
  constexpr uint64_t kBytesPerNode = 400;
  // A node this large has long lists or subgraphs, which take several times their size in the file.
  constexpr size_t kLargeNode = 64 << 10;
  constexpr size_t kSwelling = 4;
  constexpr uint64_t kMostRoom = 256 << 20;
  uint64_t count = 0;
  uint64_t swollen = 0;
  for (Message reader(graph); reader.next();) {
    if (reader.field() != fields::graph::kNode) continue;
    ++count;
    if (const uint64_t size = reader.whole().size(); size > kLargeNode) swollen += kSwelling * size;
  }
  // It is only a guess, so it may fail, and doesn't count against a cap on tensors.
  if (swollen > 0) {
    void* volatile room = std::malloc(static_cast<size_t>(std::min(swollen, kMostRoom)));
    std::free(room);
  }
  if (count <= kMostNodes) Buffer(checked_size(count * kBytesPerNode));  // NOLINT(bugprone-unused-raii)
}

std::vector<Opset> read_opsets(std::string_view message, uint32_t field) {
  check_repeats(message, field, kMostOpsets, "opsets");
  std::vector<Opset> opsets;
  for (Message parent(message); parent.next();) {
    if (parent.field() != field) continue;
    const std::string_view opset = parent.bytes();
    const std::string domain = read_domain(find_bytes(opset, kFirst));
    // As in ONNX Runtime, the last import of a domain counts.
    std::erase_if(opsets, [&](const Opset& earlier) { return earlier.domain == domain; });
    opsets.push_back({domain, find_integer(opset, kSecond)});
  }
  return opsets;
}

std::unique_ptr<OnnxFunction> read_function(std::string_view message, TensorReader& tensors, const Metadata& model,
                                            Purpose purpose) {
  using namespace fields::function;
  auto function = std::make_unique<OnnxFunction>();
  function->domain = read_domain(find_bytes(message, kDomain));
  function->name = with_overload(find_bytes(message, kName), find_bytes(message, kOverload));
  const std::vector<Opset> opsets = read_opsets(message, kOpsetImport);
  read_function_body(message, *function, tensors, opsets.empty() ? model.opsets : opsets, purpose);
  return function;
}

}  // namespace

OnnxReader::OnnxReader(std::shared_ptr<const ByteSource> file, Purpose purpose)
    : file_(std::move(file)),
      purpose_(purpose),
      model_(std::make_unique<OnnxModel>()),
      tensors_(file_, model_->external_files) {}

std::unique_ptr<OnnxModel> OnnxReader::step() {
  try {
    if (!read_graph_) {
      begin();
    } else if (!read_graph_()) {
      finish();
      return std::move(model_);
    }
    return nullptr;
  } catch (const protozero::exception&) {
    refuse_other_formats(*file_);
    fail(ErrorCode::InvalidModel, "{} is damaged: it is not valid protobuf", file_->name);
  } catch (Error& error) {
    if (error.code == ErrorCode::InvalidGraph) error.code = ErrorCode::InvalidModel;
    if (error.code == ErrorCode::InvalidModel) refuse_other_formats(*file_);
    throw;
  }
}

void OnnxReader::begin() {
  using namespace fields::model;
  check_count(file_->size, kMostFileBytes, "bytes in the model file. Keep its weights as external data");
  skeleton_ = read_skeleton(*file_);
  model_->file_size = file_->size;
  Metadata& metadata = model_->metadata;
  metadata.ir_version = find_integer(skeleton_, kIrVersion);
  metadata.opsets = read_opsets(skeleton_, kOpsetImport);
  const std::string_view graph = graph_.emplace(skeleton_, kGraph);
  require(!graph.empty(), "{} has no graph: it is cut short, or is not an ONNX model", file_->name);
  // Opsets came with IR version 3, and follow the graph in the file.
  if (metadata.opsets.empty()) {
    require(metadata.ir_version < 3, "{} names no opset: it may be cut short", file_->name);
    metadata.opsets.push_back({"", 1});
  }
  make_room_for_nodes(graph);
  read_graph_ = graph_reading(graph, model_->graph, tensors_, metadata.opsets, purpose_);
}

void OnnxReader::finish() {
  using namespace fields::model;
  Metadata& metadata = model_->metadata;
  metadata.graph_name = model_->graph.name;
  for (Message reader(skeleton_); reader.next();) {
    switch (reader.field()) {
      case kProducerName: metadata.producer_name = reader.bytes(); break;
      case kProducerVersion: metadata.producer_version = reader.bytes(); break;
      case kDomain: metadata.domain = reader.bytes(); break;
      case kModelVersion: metadata.model_version = reader.integer(); break;
      case kDocString: metadata.description = reader.bytes(); break;
      case kFunctions: model_->functions.push_back(read_function(reader.bytes(), tensors_, metadata, purpose_)); break;
      case kMetadataProps: {
        const std::string_view entry = reader.bytes();
        metadata.properties.emplace_back(find_bytes(entry, kFirst), find_bytes(entry, kSecond));
        break;
      }
      case kIrVersion:
      case kGraph:
      case kOpsetImport: break;
      default:
        if (purpose_ == Purpose::Editing) model_->unread_fields += reader.whole();
    }
  }
}

std::unique_ptr<OnnxModel> read_onnx(const std::shared_ptr<const ByteSource>& file, Purpose purpose) {
  for (OnnxReader reader(file, purpose);;) {
    if (std::unique_ptr<OnnxModel> model = reader.step()) return model;
  }
}

}  // namespace tenrec
