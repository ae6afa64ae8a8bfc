// Shaped(x, shape) passes on x if it has that shape, in which -1 is any size, and fails otherwise. Expansions use it
// where a wrong shape would broadcast, or would be reported in terms of a derived value.
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_shaped(ShapeContext& context) {
  Dims wanted = context.contents(1);
  const Dims dims = context.has_rank(0) ? context.dims(0) : context.unknown_dims(wanted.size());
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] == -1 || !wanted[axis].is_number())
      wanted[axis] = axis < dims.size() ? dims[axis] : context.unknown();
  }
  require(!conflicts(dims, wanted), "{} has the shape {}, but must have {}", context.attributes.string("what"), dims,
          wanted);
  context.set_dims(0, wanted);
}

constexpr OpDef kOps[] = {{.name = "Shaped", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_shaped}};

}  // namespace

std::span<const OpDef> shape_check_ops() { return kOps; }

}  // namespace tenrec
