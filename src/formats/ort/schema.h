#pragma once

#include <cstdint>

// The field numbers of ONNX Runtime's ort.fbs, for the fields that Tenrec reads. What a file says about kernels and
// about optimisations to make at run time isn't among them: the graph is complete without it.
namespace tenrec::ort {

namespace session {
enum : uint8_t { kVersion, kModel };
}

namespace model {
enum : uint8_t {
  kIrVersion,
  kOpsets,
  kProducerName,
  kProducerVersion,
  kDomain,
  kModelVersion,
  kDocString,
  kGraph,
  kGraphDocString,
  kProperties,
};
}

namespace graph {
enum : uint8_t { kInitializers = 0, kValues = 1, kNodes = 2, kInputs = 5, kOutputs = 6, kSparseInitializers = 7 };
}

namespace node {
enum : uint8_t {
  kName = 0,
  kDomain = 2,
  kSinceVersion = 3,
  kOpType = 5,
  kIsCompiled = 6,
  kProvider = 7,
  kInputs = 8,
  kOutputs = 9,
  kAttributes = 10,
};
}

namespace attribute {
enum : uint8_t { kName, kDocString, kType, kFloat, kInt, kString, kTensor, kGraph, kFloats, kInts, kStrings };
// As in ONNX.
enum class Type : uint8_t { Float = 1, Int, String, Tensor, Graph, Floats, Ints, Strings };
}  // namespace attribute

namespace tensor {
enum : uint8_t { kName, kDocString, kDims, kElement, kRawData, kStrings };
}

namespace sparse_tensor {
enum : uint8_t { kValues, kIndices, kDims };
}

namespace value_info {
enum : uint8_t { kName, kDocString, kType };
}

namespace type {
enum : uint8_t { kDenotation, kKind, kDetails };
enum class Kind : uint8_t { None, Tensor, Sequence, Map };
}  // namespace type

namespace dimension {
enum : uint8_t { kKind, kSize, kName };
enum class Kind : uint8_t { Unknown, Size, Name };
}  // namespace dimension

// The other tables have one or two fields.
enum : uint8_t { kFirst, kSecond };

}  // namespace tenrec::ort
