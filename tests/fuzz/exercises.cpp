#include "exercises.h"

#include <cstdlib>

#include "allocations.h"
#include "base/error.h"
#include "editing/opsets/opset_conversion.h"
#include "editing/optimize/optimization.h"
#include "files.h"
#include "formats/convert/conversion.h"
#include "graph/verifier.h"
#include "made_up_inputs.h"
#include "onnx/import/importer_table.h"
#include "onnx/read/reader.h"
#include "onnx/write/writer.h"
#include "runtime/model/loader.h"
#include "spelling.h"
#include "tensor/strings.h"

namespace tenrec::fuzz {
namespace {

// These keep a run short. Larger tensors are still inferred and planned for.
constexpr size_t kMaxMemory = 2 << 20;
// Stands in for the cap that `maxMemory` puts on the whole heap.
constexpr size_t kLargestAllocation = 16 << 20;
constexpr int kMostSlices = 4;

[[noreturn]] void report(const char* fault, const char* detail = "") {
  std::fprintf(stderr, "FAULT: %s %s\n", fault, detail);
  std::abort();
}

// `invalid-graph` blames an edit. Where there is none, the engine has broken its own graph.
bool succeeds(FunctionRef<void()> action, bool is_edit = false) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code == ErrorCode::InvalidGraph && !is_edit) report("the graph is broken:", error.what());
  } catch (const std::bad_alloc&) {
  } catch (const std::length_error&) {
  }
  return false;
}

bool as_new_engine(FunctionRef<void()> action) {
  Buffer::limit_total_bytes(kMaxMemory);
  limit_allocations(kLargestAllocation);
  const bool is_done = succeeds(action);
  limit_allocations(SIZE_MAX);
  forget_strings_after(0);
  if (Buffer::total_bytes() != 0) report("a buffer has leaked");
  return is_done;
}

std::unique_ptr<OnnxModel> read_with_external_data(std::string_view file, Purpose purpose) {
  std::unique_ptr<OnnxModel> model = read_onnx(source_of(file), purpose);
  for (const auto& external : model->external_files) {
    external->size = file.size();
    external->fill = std::move(source_of(file)->fill);
  }
  return model;
}

bool has_random_operator(std::string_view file) {
  return file.contains("Random") || file.contains("Bernoulli") || file.contains("Multinomial") ||
         file.contains("Dropout");
}

// The outputs, unless it takes too long.
std::optional<std::string> run_for_a_while(Model& model, State& state) {
  const Pacer pacer([] { return true; });
  Model::Progress progress = model.run(state, pacer);
  for (int slice = 1; progress == Model::Progress::Overdue; ++slice) {
    if (slice == kMostSlices) return std::nullopt;
    progress = model.resume(pacer);
  }
  std::string outputs = spelled_outputs(model);
  model.advance(state);
  return outputs;
}

void save(const Document& document) {
  TensorWriter tensors({}, 0);
  std::string file;
  write_onnx(*document.model, tensors, document.is_edited).write([&](std::string_view piece) { file += piece; });
  try {
    read_onnx(source_of(file), Purpose::Editing);
  } catch (const Error& error) {
    if (error.code == ErrorCode::InvalidModel) report("a saved model can't be read:", error.what());
  }
}

}  // namespace

std::string spelled_outputs(Model& model) {
  std::string spelling;
  for (size_t index = 0; index < model.signature().outputs.size(); ++index)
    spelling += spelled_out(*model.output(index));
  return spelling;
}

LoadOptions options_for(const OnnxModel& source) {
  const int64_t bits = source.metadata.model_version;
  LoadOptions options{.optimize = (bits & kUnoptimized) == 0};
  Values unused_outputs = (bits & kWithState) == 0 ? Values() : source.graph.outputs();
  for (size_t index = source.graph.inputs().size(); index-- > 0;) {
    const Value& input = *source.graph.inputs()[index];
    if (!input.initializer.is_none()) {
      if ((bits & kConstantDefaults) == 0) options.overridable.push_back(input.name());
    } else if (!unused_outputs.empty()) {
      options.state.emplace_back(unused_outputs.back()->name(), input.name());
      unused_outputs.pop_back();
    }
  }
  return options;
}

bool load_and_run(std::string_view file) {
  return as_new_engine([&] {
    std::unique_ptr<OnnxModel> source = read_with_external_data(file, Purpose::Running);
    const LoadOptions options = options_for(*source);
    const uint64_t wild_seed = kFirstWildSeed + file.size() % 64;
    const std::unique_ptr<Model> loaded = load_model(std::move(source), options);
    Model& model = *loaded;
    State state(model.signature());
    const auto run = [&](uint64_t seed) {
      std::optional<std::string> outputs;
      succeeds([&] {
        bind_made_up_inputs(model, seed);
        outputs = run_for_a_while(model, state);
      });
      if (!outputs) model.abandon();
      return outputs;
    };
    const std::optional<std::string> first = run(0);
    run(1);
    run(wild_seed);
    const std::optional<std::string> again = run(0);
    if (first && again && first != again && options.state.empty() && !has_random_operator(file))
      report("the same inputs give other outputs");
  });
}

void read_and_rewrite(std::string_view file) {
  as_new_engine([&] {
    succeeds([&] { read_with_external_data(file, Purpose::Running); });
    Document document(read_with_external_data(file, Purpose::Editing));
    save(document);
    const auto convert = [](Transaction& edit) { convert_opset(edit, kNewestOpset); };
    const auto raise_opset = [&] { succeeds([&] { Transaction::run(document, convert); }, true); };
    const bool optimizes_first = (document.model->metadata.model_version & kUnoptimized) == 0;
    if (!optimizes_first) raise_opset();
    optimize(document);
    if (optimizes_first) raise_opset();
    verify(document.model->graph);
    save(document);
  });
}

std::optional<std::string> converted(std::string_view file) {
  std::optional<std::string> onnx;
  as_new_engine([&] {
    const std::shared_ptr<ByteSource> model = convert_to_onnx(source_of(file)).front();
    if (model->size > kMaxMemory) return;
    std::string bytes(static_cast<size_t>(model->size), '\0');
    model->read(0, std::as_writable_bytes(std::span(bytes)));
    onnx = std::move(bytes);
  });
  return onnx;
}

}  // namespace tenrec::fuzz
