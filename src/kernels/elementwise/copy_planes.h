#pragma once

#include "kernels/elementwise/strided_copy.h"

namespace tenrec::kernels {

// The loops that a strided copy chooses among.
struct CopyPlanes {
  StridedCopy::Plane fill;         // Each row is one 4-byte element, repeated.
  StridedCopy::Plane transpose;    // Of 4-byte elements, from dense columns to dense rows.
  StridedCopy::Plane every_other;  // Of 4-byte elements, to dense rows.
  StridedCopy::Plane four_bytes;
  StridedCopy::Plane eight_bytes;
  StridedCopy::Plane any_size;
};

extern const CopyPlanes kCopyPlanes;

}  // namespace tenrec::kernels
