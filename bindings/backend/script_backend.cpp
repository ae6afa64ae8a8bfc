#include "bindings/backend/script_backend.h"

#include <algorithm>
#include <memory>

#include "bindings/backend/descriptions.h"
#include "bindings/conversions.h"
#include "tensor/encoding.h"

namespace tenrec::bindings {
namespace {

struct ScriptWeights : Packed {
  val weights = val::array();  // By slot.
};

// Tells the script when the last plan has let go of a step.
struct ScriptStep {
  explicit ScriptStep(val step) : step(std::move(step)) {}
  ScriptStep(const ScriptStep&) = delete;
  ~ScriptStep() { step.call<void>("release"); }

  val step;
};

uintptr_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

val view_of(ElementType type, size_t count, const std::byte* elements) {
  return val(emscripten::typed_memory_view(count * element_size(type), reinterpret_cast<const uint8_t*>(elements)));
}

// Hands a weight to the script. One that is still in its file goes in pieces, so that the heap never holds all of it.
struct WeightStream {
  static constexpr size_t kPieceBytes = 4 << 20;

  // Returns whether there is more.
  bool send_piece() {
    const size_t bytes = weight.count() * encoded_bits(weight.type()) / 8;
    const bool is_cut = is_half(weight) || (weight.storage() == Storage::File && is_stored_as_encoded(weight.type()));
    const auto length = static_cast<int64_t>(std::min(bytes - sent, kPieceBytes));
    const Tensor piece = (is_cut ? weight.view(ElementType::Uint8, {length}, sent) : weight).loaded();
    sent += piece.bytes();
    receiver.call<void>("take", view_of(piece.type(), piece.count(), piece.data()));
    return is_cut && sent < bytes;
  }

  Tensor weight;
  val receiver;
  size_t sent = 0;
};

val storage_name(ElementType type) { return val(std::string(name_of(storage_type(type)))); }

}  // namespace

val ScriptBackend::refusal(const Node& node) const { return script_.call<val>("refusal", describe_node(node)); }

std::optional<size_t> ScriptBackend::packed_bytes(const Node& node) const {
  return script_.call<val>("slotsToPack", describe_node(node))[0U].isUndefined() ? std::nullopt
                                                                                 : std::optional<size_t>(0);
}

void ScriptBackend::pack(PackContext& context) {
  const val node = describe_node(context.node);
  auto packed = std::make_unique<ScriptWeights>();
  std::vector<WeightStream> streams;
  for_each(script_.call<val>("slotsToPack", node), [&](const val& slot) {
    context.consume(slot.as<unsigned>());
    const Tensor weight = as_stored(context.node, slot.as<unsigned>()).tensor;
    if (weight.is_deferred()) sent_.push_back(weight);
    const val receiver =
        script_.call<val>("pack", node, slot, number_of(weight.is_deferred() ? weight.storage_id() : nullptr));
    packed->weights.set(slot, receiver["packed"]);
    if (!receiver["take"].isUndefined()) streams.push_back({weight, receiver});
  });
  context.result = std::move(packed);
  context.go_on = [streams = std::move(streams)]() mutable {
    if (!streams.empty() && !streams.back().send_piece()) streams.pop_back();
    return !streams.empty();
  };
}

Step ScriptBackend::prepare(StepContext& context) {
  const auto* packed = context.packed<ScriptWeights>();
  auto held = std::make_shared<ScriptStep>(
      script_.call<val>("prepare", describe_step(context), packed == nullptr ? val::array() : packed->weights));
  const auto scratch_bytes = static_cast<size_t>(checked_size(to_integer(held->step["scratchBytes"])));
  if (scratch_bytes > 0) context.request_scratch(scratch_bytes);
  context.allow_row_stride();
  context.needs.works_in_place = held->step["worksInPlace"].isTrue();
  return [held, operand_count = context.input_count() + context.output_count()](const Operands& io) {
    const auto addresses =
        emscripten::typed_memory_view(operand_count, reinterpret_cast<const uintptr_t*>(io.addresses));
    held->step.call<void>("enqueue", val(addresses), number_of(io.scratch()), io.wider_row_stride,
                          number_of(io.origin));
  };
}

bool ScriptBackend::run() {
  const val outcome = script_.call<val>("run", val::module_property("HEAPU8"));
  if (outcome.isTrue() || outcome.isFalse()) return outcome.isTrue();
  auto code = ErrorCode::EngineFailed;
  for (const ErrorCode other : {ErrorCode::InvalidInput, ErrorCode::Limit, ErrorCode::OutOfMemory}) {
    if (outcome["code"] == val(code_name(other))) code = other;
  }
  Error error(code, outcome["message"].as<std::string>());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the number that a step was given.
  if (const auto* origin = reinterpret_cast<const Origin*>(outcome["origin"].as<uintptr_t>())) origin->blame(error);
  throw error;
}

void ScriptBackend::abandon() { script_.call<void>("abandon"); }

void ScriptBackend::upload(const Transfer& transfer) {
  const auto [type, count, from, to, port] = transfer;
  const val name = storage_name(type);
  script_.call<void>("upload", name, view_of(type, count, from), number_of(to), static_cast<int>(port));
}

void ScriptBackend::download(const Transfer& transfer) {
  const auto [type, count, from, to, port] = transfer;
  script_.call<void>("download", storage_name(type), count, number_of(from), number_of(to), static_cast<int>(port));
}

std::byte* ScriptBackend::allocate(size_t bytes) {
  const auto address = script_.call<uintptr_t>("allocate", bytes);
  if (address == 0)
    fail(ErrorCode::OutOfMemory, "{} more bytes would take the model's tensors on the GPU past 4 GiB", bytes);
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): nothing is read through it.
}

void ScriptBackend::release(std::byte* address) { script_.call<void>("release", number_of(address)); }

size_t ScriptBackend::element_size(ElementType type) const {
  return std::max(tenrec::element_size(type), sizeof(uint32_t));
}

}  // namespace tenrec::bindings
