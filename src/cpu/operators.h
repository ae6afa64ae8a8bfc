#pragma once

#include <span>
#include <string_view>

#include "graph/operator.h"

namespace tenrec {

// How the CPU runs a core operator. OpDef describes the fields.
struct CpuOp {
  std::string_view name;
  void (*pack)(PackContext&) = nullptr;
  size_t (*packed_bytes)(const Node&) = nullptr;
  Step (*prepare)(StepContext&) = nullptr;
};

// Each file of this folder defines its table, and operators.cpp lists them all.
std::span<const CpuOp> cpu_matmul_ops();

// From those tables, or from the definition itself.
CpuOp cpu_op(const OpDef& definition);

}  // namespace tenrec
