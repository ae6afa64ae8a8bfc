#pragma once

// The numbers of the fields that the reader uses. Those of an operator's options are beside its translator.
namespace tenrec::tflite::fields {

namespace model {
enum { kVersion, kOperatorCodes, kSubgraphs, kDescription, kBuffers, kSignatures = 7 };
}
namespace operator_code {
enum { kOldCode, kCustomName, kVersion, kCode };
}
namespace subgraph {
enum { kTensors, kInputs, kOutputs, kOperators, kName };
}
namespace operation {
enum { kCodeIndex, kInputs, kOutputs, kOptions = 4, kCustomOptions, kCustomOffset = 9, kCustomSize, kMoreOptions = 12 };
}
namespace tensor {
enum {
  kShape,
  kType,
  kBuffer,
  kName,
  kQuantization,
  kIsVariable,
  kSparsity,
  kShapeSignature,
  kHasRank,
  kExternalBuffer = 10
};
}
namespace buffer {
enum { kData, kOffset, kSize };
}
namespace quantization {
enum { kScales = 2, kZeroPoints, kDetailsTag, kDetails, kAxis };
}
namespace blockwise {
enum { kScales, kZeroPoints, kBlockSize };
}
namespace sparsity {
enum { kTraversalOrder, kBlockMap, kLevels };
}
namespace sparse_level {
enum { kIsCompressed, kDenseSize, kSegmentsTag, kSegments, kIndicesTag, kIndices };
}
namespace signature {
enum { kInputs, kOutputs, kKey, kSubgraph = 4 };
}
namespace signature_port {
enum { kName, kTensor };
}

}  // namespace tenrec::tflite::fields
