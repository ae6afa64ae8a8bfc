#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

// The field numbers of onnx.proto, for the messages and fields that Tenrec reads and writes.
namespace tenrec::fields {

namespace model {
enum : uint8_t {
  kIrVersion = 1,
  kProducerName = 2,
  kProducerVersion = 3,
  kDomain = 4,
  kModelVersion = 5,
  kDocString = 6,
  kGraph = 7,
  kOpsetImport = 8,
  kMetadataProps = 14,
  kFunctions = 25,
};
}

namespace graph {
enum : uint8_t {
  kNode = 1,
  kName = 2,
  kInitializer = 5,
  kInput = 11,
  kOutput = 12,
  kValueInfo = 13,
  kSparseInitializer = 15
};
}

namespace function {
enum : uint8_t {
  kName = 1,
  kInput = 4,
  kOutput = 5,
  kNode = 7,
  kOpsetImport = 9,
  kDomain = 10,
  kAttributeProto = 11,
  kValueInfo = 12,
  kOverload = 13,
};
}

namespace node {
enum : uint8_t {
  kInput = 1,
  kOutput = 2,
  kName = 3,
  kOpType = 4,
  kAttribute = 5,
  kDomain = 7,
  kOverload = 8,
  kMetadataProps = 9
};
}

namespace attribute {
enum : uint8_t {
  kName = 1,
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kTensor = 5,
  kGraph = 6,
  kFloats = 7,
  kInts = 8,
  kStrings = 9,
  kTensors = 10,
  kGraphs = 11,
  kDocString = 13,
  kTypeProto = 14,
  kTypeProtos = 15,
  kType = 20,
  kReference = 21,
  kSparseTensor = 22,
  kSparseTensors = 23,
};

// AttributeProto.AttributeType, in order from 1.
inline constexpr uint8_t kFieldOfType[] = {kFloat,        kInt,           kString,    kTensor,    kGraph,
                                           kFloats,       kInts,          kStrings,   kTensors,   kGraphs,
                                           kSparseTensor, kSparseTensors, kTypeProto, kTypeProtos};

constexpr int64_t type_held_in(uint8_t field) {
  return std::find(std::begin(kFieldOfType), std::end(kFieldOfType), field) - kFieldOfType + 1;
}
}  // namespace attribute

namespace tensor {
enum : uint16_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kDocString = 12,
  kExternalData = 13,
  kDataLocation = 14,
  kMetadataProps = 16,
  // Not ONNX's. Each stands for a field that `read_skeleton` left in the file, and is a pair of its offset and length.
  kRawDataInFile = 0x7E01,
  kFloatDataInFile = 0x7E02,
};
}

namespace sparse_tensor {
enum : uint8_t { kValues = 1, kIndices = 2, kDims = 3 };
}

namespace value_info {
enum : uint8_t { kName = 1, kType = 2, kDocString = 3, kMetadataProps = 4 };
}

namespace type {
enum : uint8_t { kTensor = 1, kSequence = 4, kMap = 5, kSparseTensor = 8, kOptional = 9 };
}

// Opset ids, metadata entries, tensor and map types, and dimensions each have two fields.
namespace pair {
enum : uint8_t { kFirst = 1, kSecond = 2 };
}

}  // namespace tenrec::fields
