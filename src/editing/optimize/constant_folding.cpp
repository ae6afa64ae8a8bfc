#include "builder/builder.h"
#include "editing/optimize/rewrites.h"

namespace tenrec {
namespace {

uint64_t bytes_in_file(const Tensor& tensor) { return uint64_t{tensor.count()} * encoded_bits(tensor.type()) / 8; }

// Whether the constant would serve any runtime as well as the node that computed it.
// The engine computes narrow floats as float32, and a file can't hold the extra bits.
bool is_portable(const Tensor& folded) {
  if (folded.is_none() || folded.container() != Container::Tensor) return false;
  if (folded.type() == ElementType::Float32 || !is_stored_as_float32(folded.type())) return true;
  const Tensor exact = folded.loaded();
  Graph scratch;
  Builder builder(scratch);
  return identical(
      exact,
      builder.cast(builder.constant(exact.view(ElementType::Float32, exact.shape())), exact.type())->initializer);
}

}  // namespace

bool fold_constants(Rewriter& rewriter, Node& node) {
  Proofs& proofs = rewriter.proofs;
  const bool is_constant = node.is("Constant");
  // That would only trade one node for another, or write out all the zeros.
  if ((is_constant || node.is("Identity")) &&
      (rewriter.is_output(*node.output()) || node.attributes.has("sparse_value")))
    return false;
  bool are_constant = true;
  bool has_large = false;
  uint64_t allowed = kLargestGrowth;
  for (const Value* input : node.inputs()) {
    if (input == nullptr) continue;
    const Tensor& elements = proofs.elements(input);
    are_constant = are_constant && !elements.is_none();
    has_large = has_large || elements.bytes() > kLargestFollowed;
    if (proofs.is_fixed(*input) && input->uses().size() == 1) allowed += bytes_in_file(elements);
  }
  if (are_constant && has_large) proofs.infer(node, SIZE_MAX);
  uint64_t made = 0;
  for (const Value* output : node.outputs()) {
    if (output == nullptr || is_constant) continue;
    if (!is_portable(proofs.elements(output))) return false;
    made += bytes_in_file(proofs.elements(output));
  }
  if (made > allowed) return false;
  Values constants = node.outputs();
  for (Value*& value : constants) {
    if (value != nullptr) value = &rewriter.graph.add_constant(proofs.elements(value));
  }
  rewriter.replace(node, constants,
                   is_constant    ? kConstantNodes
                   : are_constant ? kFoldedConstants
                                  : kFoldedShapes,
                   true);
  return true;
}

}  // namespace tenrec
