#include <utility>

#include <emscripten/bind.h>

#include "base/thread_pool.h"
#include "bindings/backend/placement_report.h"
#include "bindings/conversions.h"
#include "bindings/model/script_operators.h"
#include "bindings/model/threads.h"
#include "onnx/read/reader.h"
#include "ops/random.h"
#include "passes/position_tables.h"
#include "passes/transfers.h"
#include "runtime/model/loader.h"

namespace tenrec::bindings {
namespace {

double host_clock() { return val::module_property("clock")().as<double>(); }
bool is_host_overdue() {
  // Looking it up takes longer than calling it.
  static const val is_overdue = val::module_property("isOverdue");
  return is_overdue().isTrue();
}
Pacer pacer(bool yields) { return Pacer(yields ? is_host_overdue : nullptr); }

// 0 after a failure. The host also has work to do once the pool wants threads.
unsigned progress_of(FunctionRef<Model::Progress()> run) {
  unsigned status = 0;
  const bool wanted_threads = pool_wants_threads();
  guard([&] {
    const Model::Progress progress = run();
    const bool has_news = progress == Model::Progress::Unchanged && pool_wants_threads() != wanted_threads;
    status = std::to_underlying(has_news ? Model::Progress::Done : progress);
  });
  return status;
}

val once_there(const HostValue* value) { return value == nullptr ? val() : to_js(*value); }

// A Model, with its states under numbers. web/ declares the same methods as NativeModel.
class BoundModel {
 public:
  val read(const val& source) {
    return guarded([&] {
      if (!reader_) reader_.emplace(to_file(source), Purpose::Running);
      source_ = reader_->step();
      if (source_ == nullptr) return val();
      reader_.reset();
      return external_locations(*source_, Purpose::Running);
    });
  }
  void attach(const val& location, const val& source) {
    guard([&] { attach_file(*source_, location, source); });
  }

  val declared() const {
    return guarded([&] {
      const Signature signature(source_->graph, {});
      val ports = val::object();
      ports.set("inputs", to_js(signature.inputs));
      ports.set("outputs", to_js(signature.outputs));
      val defaulted = val::array();
      for (const Value* input : source_->graph.inputs()) {
        if (!input->initializer.is_none()) defaulted.call<void>("push", val(input->name()));
      }
      ports.set("defaulted", defaulted);
      return ports;
    });
  }

  void begin_compiling(const val& options) {
    guard([&] {
      const auto max_memory = options["maxMemory"].as<double>();
      if (max_memory > 0 && max_memory < SIZE_MAX) Buffer::limit_total_bytes(static_cast<size_t>(max_memory));
      prepare_threads(options["threads"].as<unsigned>());
      // Unlike `crypto`, `Math` is there in audio worklets too.
      set_entropy(val::global("Math").call<double>("random"));
      LoadOptions load_options = to_load_options(options);
      if (!options["operators"].isUndefined()) load_options.host_operators = &operators_.emplace(options["operators"]);
      if (const val script = options["backend"]; !script.isUndefined()) {
        load_options.placement = {.backend = &backend_.emplace(script),
                                  .is_thrifty = script["isThrifty"].isTrue(),
                                  .must_pay = script["mustPay"].isTrue(),
                                  .keeps_codes = load_options.optimize};
      }
      loader_.emplace(std::move(source_), load_options);
    });
  }
  double compile_step() {
    guard([&] {
      model_ = loader_->step();
      if (model_ == nullptr) return;
      loader_.reset();
      operators_.reset();
      if (backend_) backend_->forget_files();
      add_state(State(model_->signature()));
    });
    return loader_ ? static_cast<double>(loader_->later_bytes()) : -1;
  }

  val inputs() const {
    return guarded([&] { return to_js(model_->signature().inputs); });
  }
  val outputs() const {
    return guarded([&] { return to_js(model_->signature().outputs); });
  }
  val metadata() const {
    return guarded([&] { return to_js(source_ ? source_->metadata : model_->metadata()); });
  }
  val placement() const {
    return guarded([&] { return report_placement(model_->graph(), backend_ ? &*backend_ : nullptr); });
  }
  bool is_only_uploaded(unsigned input) const {
    return model_->signature().inputs[input].is_held_as_declared() &&
           !sole_uploads_of(*model_->graph().inputs()[input]).empty();
  }
  val position_tables() const {
    return guarded([&] {
      const PositionTables tables = find_position_tables(model_->graph());
      val info = val::object();
      info.set("switchLength", static_cast<double>(tables.switch_length));
      info.set("slicedSizes",
               array_of(tables.sliced_sizes, [](int64_t size) { return val(static_cast<double>(size)); }));
      return info;
    });
  }
  val output(unsigned index) {
    return with_room([&] { return once_there(model_->output(index)); });
  }

  val memory() const {
    val info = val::object();
    info.set("weights", static_cast<double>(model_->weight_bytes()));
    info.set("arena", static_cast<double>(model_->arena_bytes()));
    info.set("buffers", static_cast<double>(Buffer::total_bytes()));
    return info;
  }

  val bind_input(unsigned index, const val& described) {
    if (described.isUndefined()) model_->unbind_input(index);
    return described.isUndefined()
               ? val()
               : guarded([&] { return to_js(model_->bind_input(index, to_host_value(described))); });
  }

  unsigned run(unsigned state, bool yields, bool profiles) {
    return progress_of([&] { return model_->run(*states_[state], pacer(yields), profiles ? host_clock : nullptr); });
  }
  unsigned resume(bool yields) {
    return progress_of([&] { return model_->resume(pacer(yields)); });
  }
  void abandon() { model_->abandon(); }
  void make_room() {
    guard([&] {
      model_->forget_runs();
      for (const auto& state : states_) {
        if (state != nullptr) state->compact();
      }
    });
  }
  void advance(unsigned state) {
    with_room([&] {
      model_->advance(*states_[state]);
      return val();
    });
  }
  val profile() const {
    return guarded([&] { return to_js(model_->profile()); });
  }

  unsigned host_function() const { return model_->host_function(); }
  val host_arguments() const {
    return guarded([&] { return to_js(model_->host_arguments()); });
  }
  val answer(unsigned output, const val& described) {
    return with_room([&] { return to_js(model_->answer(output, to_host_value(described))); });
  }

  val create_state() {
    return guarded([&] { return add_state(State(model_->signature())); });
  }
  val clone_state(unsigned state) {
    return guarded([&] { return add_state(states_[state]->clone()); });
  }
  void copy_state(unsigned from, unsigned to) {
    guard([&] { *states_[to] = states_[from]->clone(); });
  }
  void reset_state(unsigned state) {
    guard([&] { *states_[state] = State(model_->signature()); });
  }
  val truncate_state(unsigned state, unsigned from, unsigned to) {
    return guarded([&] { return val(static_cast<unsigned>(states_[state]->truncate(from, to))); });
  }
  void delete_state(unsigned state) { states_[state].reset(); }
  val write_state(unsigned state, unsigned input, const val& described) {
    return guarded([&] { return to_js(states_[state]->write(model_->feedback_of(input), to_host_value(described))); });
  }
  val read_state(unsigned state, unsigned input) {
    return guarded([&] { return once_there(model_->read_state(*states_[state], input)); });
  }

  val describe_retainable(unsigned output, unsigned input) const {
    return guarded([&] {
      const std::optional<Ints> shape = model_->retainable_shape(output, input);
      return shape ? to_js(ValueType{model_->signature().inputs[input].type.element, to_dims(*shape)}) : val();
    });
  }
  void retain(unsigned number, unsigned output) {
    guard([&] {
      if (number >= retained_.size()) retained_.resize(number + 1);
      retained_[number] = model_->retained(output);
    });
  }
  void bind_retained(unsigned number, unsigned input) {
    guard([&] { model_->bind_retained(input, retained_.at(number)); });
  }
  val read_retained(unsigned number, unsigned input) {
    return guarded([&] { return to_js(model_->read_retained(input, retained_.at(number))); });
  }
  void release_retained() { retained_.clear(); }

 private:
  // For what a run allocates outside its segments. Starting over would free more, but calls the host's functions again.
  val with_room(FunctionRef<val()> call) {
    return guarded([&] {
      try {
        return call();
      } catch (const Error& error) {
        if (error.code != ErrorCode::OutOfMemory) throw;
      }
      model_->free_idle_memory();
      return call();
    });
  }

  val add_state(State state) {
    unsigned number = 0;
    while (number < states_.size() && states_[number] != nullptr) ++number;
    if (number == states_.size()) states_.emplace_back();
    states_[number] = std::make_unique<State>(std::move(state));
    return val(number);
  }

  std::optional<OnnxReader> reader_;
  std::unique_ptr<OnnxModel> source_;
  std::optional<ScriptOperators> operators_;
  std::optional<ScriptBackend> backend_;
  std::optional<Loader> loader_;
  std::unique_ptr<Model> model_;
  std::vector<std::unique_ptr<State>> states_;
  std::vector<Tensor> retained_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::class_<BoundModel>("Model")
      .constructor<>()
      .function("read", &BoundModel::read)
      .function("attach", &BoundModel::attach)
      .function("declared", &BoundModel::declared)
      .function("beginCompiling", &BoundModel::begin_compiling)
      .function("compileStep", &BoundModel::compile_step)
      .function("inputs", &BoundModel::inputs)
      .function("outputs", &BoundModel::outputs)
      .function("metadata", &BoundModel::metadata)
      .function("placement", &BoundModel::placement)
      .function("isOnlyUploaded", &BoundModel::is_only_uploaded)
      .function("positionTables", &BoundModel::position_tables)
      .function("memory", &BoundModel::memory)
      .function("bindInput", &BoundModel::bind_input)
      .function("run", &BoundModel::run)
      .function("resume", &BoundModel::resume)
      .function("abandon", &BoundModel::abandon)
      .function("makeRoom", &BoundModel::make_room)
      .function("advance", &BoundModel::advance)
      .function("hostFunction", &BoundModel::host_function)
      .function("hostArguments", &BoundModel::host_arguments)
      .function("answer", &BoundModel::answer)
      .function("output", &BoundModel::output)
      .function("profile", &BoundModel::profile)
      .function("createState", &BoundModel::create_state)
      .function("cloneState", &BoundModel::clone_state)
      .function("copyState", &BoundModel::copy_state)
      .function("resetState", &BoundModel::reset_state)
      .function("truncateState", &BoundModel::truncate_state)
      .function("deleteState", &BoundModel::delete_state)
      .function("writeState", &BoundModel::write_state)
      .function("readState", &BoundModel::read_state)
      .function("describeRetainable", &BoundModel::describe_retainable)
      .function("retain", &BoundModel::retain)
      .function("bindRetained", &BoundModel::bind_retained)
      .function("readRetained", &BoundModel::read_retained)
      .function("releaseRetained", &BoundModel::release_retained);
}

}  // namespace tenrec::bindings
