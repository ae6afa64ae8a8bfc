#pragma once

#include <string>

#include "graph/value_type.h"
#include "onnx/message_writer.h"
#include "runtime/model/host_value.h"

// Values in the form that the files of ONNX's test cases have.
namespace tenrec {

HostValue read_input(const std::string& data_set, size_t index, const ValueType& type);
MessageWriter write_value(const Tensor& value, bool is_optional);

}  // namespace tenrec
