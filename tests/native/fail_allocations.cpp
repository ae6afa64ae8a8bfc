// Usage: fail_allocations MODEL
// Loads and runs the model once for each allocation that this takes, and makes that one fail. The failure must come as
// running out of memory, and trying again must give the outputs that there are without it. Prints how many there were.
#include <cstdlib>
#include <new>

#include "allocations.h"
#include "base/error.h"
#include "exercises.h"
#include "files.h"
#include "made_up_inputs.h"
#include "onnx/read/reader.h"
#include "runtime/model/loader.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

void check(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

// Counts the allocations within its calls, and none between them.
class Trial {
 public:
  explicit Trial(size_t failing) : left_(failing) {}

  bool succeeds(FunctionRef<void()> call) {
    const size_t start = allocation_count();
    if (!has_failed_) fail_allocation(start + left_);
    bool is_done = false;
    try {
      call();
      is_done = true;
    } catch (const std::bad_alloc&) {
    } catch (const Error& error) {
      if (error.code != ErrorCode::OutOfMemory) throw;
    }
    fail_allocation(SIZE_MAX);
    const size_t made = allocation_count() - start;
    const bool fails_here = !has_failed_ && made > left_;
    check(is_done || fails_here, "a call failed though it had its memory");
    has_failed_ = has_failed_ || fails_here;
    left_ -= made;
    return is_done;
  }

  bool has_failed() const { return has_failed_; }

 private:
  size_t left_;
  bool has_failed_ = false;
};

// The outputs of all runs, or nothing if the model didn't load.
std::optional<std::string> outputs_of(std::string_view file, Trial& trial) {
  std::unique_ptr<Model> model;
  std::optional<State> state;
  const bool has_loaded = trial.succeeds([&] {
    std::unique_ptr<OnnxModel> source = read_onnx(source_of(file));
    const LoadOptions options = fuzz::options_for(*source);
    model = load_model(std::move(source), options);
    state.emplace(model->signature());
  });
  if (!has_loaded) return std::nullopt;

  const auto insist = [&](FunctionRef<void()> call) {
    while (!trial.succeeds(call)) {
      const size_t before = allocation_count();
      model->abandon();
      check(allocation_count() == before, "abandoning a run allocates");
    }
  };
  std::string outputs;
  for (const uint64_t seed : {0, 0, 1, 1, 0}) {
    std::string spelling;
    insist([&] {
      fuzz::bind_made_up_inputs(*model, seed);
      model->run(*state);
      spelling = fuzz::spelled_outputs(*model);
      model->advance(*state);
    });
    outputs += spelling;
  }
  return outputs;
}

size_t fail_each_allocation(std::string_view file) {
  Trial unharmed(SIZE_MAX / 2);
  const std::optional<std::string> expected = outputs_of(file, unharmed);
  for (size_t failing = 0;; ++failing) {
    forget_strings_after(0);
    Trial trial(failing);
    const std::optional<std::string> outputs = outputs_of(file, trial);
    check(!outputs || outputs == expected, "the outputs are wrong after a failure");
    check(Buffer::total_bytes() == 0, "a buffer has leaked");
    if (!trial.has_failed()) return failing;
  }
}

}  // namespace
}  // namespace tenrec

int main(int /*count*/, char** arguments) {
  std::printf("%zu\n", tenrec::fail_each_allocation(tenrec::read_file(arguments[1]).value()));
}
