#include "runtime/model.h"

#include <emscripten/bind.h>

#include "base/thread_pool.h"
#include "conversions.h"
#include "onnx/reader.h"
#include "ops/random.h"

namespace tenrec::bindings {
namespace {

val guarded(FunctionRef<val()> call) {
  val result;
  guard([&] { result = call(); });
  return result;
}

// A Model, with its states under numbers. web/ declares the same methods as NativeModel.
class BoundModel {
 public:
  val read(const val& source) {
    return guarded([&] {
      const auto file = std::make_shared<ByteSource>();
      to_byte_source(source, *file);
      source_ = read_onnx(file);
      return array_of(source_->external_files, [](const auto& external) { return val(external->name); });
    });
  }

  void attach(const std::string& location, const val& source) {
    for (const auto& file : source_->external_files) {
      if (file->name == location && !file->fill) return to_byte_source(source, *file);
    }
  }

  void compile(const val& options) {
    guard([&] {
      const auto max_memory = options["maxMemory"].as<double>();
      if (max_memory > 0 && max_memory < SIZE_MAX) Buffer::limit_total_bytes(static_cast<size_t>(max_memory));
      set_thread_count(options["threads"].as<unsigned>());
      // Unlike `crypto`, `Math` is there in audio worklets too.
      set_entropy(val::global("Math").call<double>("random"));
      model_ = std::make_unique<Model>(std::move(source_), to_load_options(options));
      add_state(State(model_->signature()));
    });
  }

  val inputs() const { return to_js(model_->signature().inputs); }
  val outputs() const { return to_js(model_->signature().outputs); }
  val metadata() const { return to_js(model_->metadata()); }
  val output(unsigned index) {
    return guarded([&] { return to_js(model_->output(index)); });
  }

  val memory() const {
    val info = val::object();
    info.set("weights", static_cast<double>(model_->weight_bytes()));
    info.set("arena", static_cast<double>(model_->arena_bytes()));
    return info;
  }

  val bind_input(unsigned index, const val& described) {
    if (described.isUndefined()) model_->unbind_input(index);
    return described.isUndefined()
               ? val()
               : guarded([&] { return to_js(model_->bind_input(index, to_host_value(described))); });
  }

  unsigned run(unsigned state) {
    unsigned status = 0;
    const bool wanted_threads = pool_wants_threads();
    guard([&] { status = model_->run(*states_[state]) && pool_wants_threads() == wanted_threads ? 1 : 2; });
    return status;
  }

  val profile(unsigned state, const val& clock) {
    return guarded([&] { return to_js(model_->profile(*states_[state], [&] { return clock().as<double>(); })); });
  }

  val create_state() {
    return guarded([&] { return add_state(State(model_->signature())); });
  }
  val clone_state(unsigned state) {
    return guarded([&] { return add_state(states_[state]->clone()); });
  }
  void reset_state(unsigned state) {
    guard([&] { *states_[state] = State(model_->signature()); });
  }
  void delete_state(unsigned state) { states_[state].reset(); }
  val write_state(unsigned state, unsigned input, const val& described) {
    return guarded([&] { return to_js(states_[state]->write(model_->feedback_of(input), to_host_value(described))); });
  }
  val read_state(unsigned state, unsigned input) {
    return guarded([&] { return to_js(model_->read_state(*states_[state], input)); });
  }

 private:
  val add_state(State state) {
    unsigned number = 0;
    while (number < states_.size() && states_[number] != nullptr) ++number;
    if (number == states_.size()) states_.emplace_back();
    states_[number] = std::make_unique<State>(std::move(state));
    return val(number);
  }

  std::unique_ptr<OnnxModel> source_;
  std::unique_ptr<Model> model_;
  std::vector<std::unique_ptr<State>> states_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::class_<BoundModel>("Model")
      .constructor<>()
      .function("read", &BoundModel::read)
      .function("attach", &BoundModel::attach)
      .function("compile", &BoundModel::compile)
      .function("inputs", &BoundModel::inputs)
      .function("outputs", &BoundModel::outputs)
      .function("metadata", &BoundModel::metadata)
      .function("memory", &BoundModel::memory)
      .function("bindInput", &BoundModel::bind_input)
      .function("run", &BoundModel::run)
      .function("output", &BoundModel::output)
      .function("profile", &BoundModel::profile)
      .function("createState", &BoundModel::create_state)
      .function("cloneState", &BoundModel::clone_state)
      .function("resetState", &BoundModel::reset_state)
      .function("deleteState", &BoundModel::delete_state)
      .function("writeState", &BoundModel::write_state)
      .function("readState", &BoundModel::read_state);
}

}  // namespace tenrec::bindings
