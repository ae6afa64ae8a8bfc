// Usage: place_randomly CASE...
// Runs cases in ONNX's test layout on the CPU, and then with random nodes on the mock back end. Prints a line for each
// placement whose bits differ, and last the counts of what the back end did, as JSON. A case's `state.txt` may list
// outputs, each followed by the input that it feeds. Those inputs have files in the first data set only.
#include <filesystem>
#include <sstream>

#include "case_values.h"
#include "files.h"
#include "mock_backend.h"
#include "onnx/read/reader.h"
#include "ops/random.h"
#include "runtime/model/loader.h"
#include "spelling.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

constexpr unsigned kPercentsSupported[] = {100, 80, 40};

struct Totals : MockBackend::Counts {
  size_t held_states = 0;
  size_t growing_caches = 0;
  size_t inner_nodes = 0;  // Of subgraphs.
} totals;

std::string awaited(FunctionRef<const HostValue*()> ask) {
  const HostValue* value = nullptr;
  while (value == nullptr) value = ask();
  return spelled_out(*value);
}

// Runs the data sets in turn with one state, and the later ones again with a clone.
class Player {
 public:
  Player(const std::string& folder, Model& model) : folder_(folder), model_(model), ports_(model.signature()) {}

  std::string play() {
    State state(ports_);
    for (size_t feedback = 0; feedback < ports_.feedbacks.size(); ++feedback)
      state.write(feedback, input(0, ports_.feedbacks[feedback].input));
    std::optional<State> clone;
    size_t sets = 0;
    do {
      if (sets == 1) clone.emplace(state.clone());
      run(sets++, state);
    } while (std::filesystem::exists(text("{}/test_data_set_{}", folder_, sets)));
    for (size_t set = 1; set < sets; ++set) run(set, *clone);
    return record_;
  }

 private:
  HostValue input(size_t set, size_t index) const {
    return read_input(text("{}/test_data_set_{}", folder_, set), index, ports_.inputs[index].type);
  }

  void run(size_t set, State& state) {
    for (size_t index = 0; index < ports_.inputs.size(); ++index) {
      if (!ports_.inputs[index].is_state) model_.bind_input(index, input(set, index));
    }
    // A run that is given up at its first stop must leave no trace.
    if (set % 3 == 1) {
      model_.run(state);
      model_.abandon();
    }
    Model::Progress progress = model_.run(state);
    while (progress == Model::Progress::AwaitsBackend) progress = model_.resume(Pacer());
    for (size_t index = 0; index < ports_.outputs.size(); ++index) {
      if (!ports_.outputs[index].is_state || set % 2 == 1) record_ += awaited([&] { return model_.output(index); });
    }
    model_.advance(state);
    for (const Feedback& feedback : ports_.feedbacks) {
      if (set % 2 == 0) record_ += awaited([&] { return model_.read_state(state, feedback.input); });
    }
  }

  const std::string& folder_;
  Model& model_;
  const Signature& ports_;
  std::string record_;
};

std::string record_of(const std::string& folder, MockBackend* backend) {
  LoadOptions options{.placement = {.backend = backend, .keeps_codes = true}};
  std::istringstream names(read_file(folder + "/state.txt").value_or(""));
  for (std::string output, input; names >> output >> input;) options.state.emplace_back(output, input);
  const std::string file = read_file(folder + "/model.onnx").value();
  forget_strings_after(0);
  set_entropy(0);
  try {
    const std::unique_ptr<Model> model = load_model(read_onnx(source_of(file)), options);
    for (const Port& input : model->signature().inputs) {
      totals.held_states += input.backend != nullptr ? 1 : 0;
      totals.growing_caches += input.backend != nullptr && input.grows() ? 1 : 0;
    }
    return Player(folder, *model).play();
  } catch (const Error& error) {
    return "an error: " + error.message;
  } catch (const std::logic_error& error) {
    return std::string("an error of the back end: ") + error.what();
  }
}

void compare_placements(const std::string& folder, unsigned seed) {
  const std::string expected = record_of(folder, nullptr);
  if (expected.starts_with("an error")) std::printf("%s, on the CPU: %s\n", folder.c_str(), expected.c_str());
  for (const unsigned percent : kPercentsSupported) {
    const Graph* main_graph = nullptr;
    MockBackend backend([&](const Node& node) {
      if (main_graph == nullptr) main_graph = &node.graph();
      totals.inner_nodes += &node.graph() != main_graph ? 1 : 0;
      return std::mt19937(seed * 1000 + percent + 7919 * node.id())() % 100 < percent;
    });
    const std::string actual = record_of(folder, &backend);
    const char* fault = actual.starts_with("an error") ? actual.c_str() : actual == expected ? "a leak" : "other bits";
    if (actual != expected || backend.count_blocks() > 0)
      std::printf("%s, at %u%%: %s\n", folder.c_str(), percent, fault);
    totals.steps += backend.counts.steps;
    totals.uploads += backend.counts.uploads;
    totals.downloads += backend.counts.downloads;
  }
}

}  // namespace
}  // namespace tenrec

int main(int count, char** arguments) {
  using namespace tenrec;
  for (int index = 1; index < count; ++index) compare_placements(arguments[index], index);
  std::printf(R"({"steps":%zu,"uploads":%zu,"downloads":%zu,"heldStates":%zu,"growingCaches":%zu,"innerNodes":%zu})",
              totals.steps, totals.uploads, totals.downloads, totals.held_states, totals.growing_caches,
              totals.inner_nodes);
}
