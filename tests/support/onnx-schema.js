// The part of ONNX's wire format that tests read and write. It shares no code with the engine's reader.
import Long from 'long';
import protobuf from 'protobufjs';

protobuf.util.Long = Long;
protobuf.util.recursionLimit = 1000;
protobuf.configure();

export const schema = protobuf.parse(`
  syntax = "proto2";
  message Entry { optional string key = 1; optional string value = 2; }
  message Tensor {
    repeated int64 dims = 1; optional int32 dataType = 2; optional string name = 8; optional bytes rawData = 9;
    repeated float floatData = 4; repeated int32 int32Data = 5; repeated string stringData = 6;
    repeated int64 int64Data = 7; repeated double doubleData = 10; repeated uint64 uint64Data = 11;
    optional string doc = 12; repeated Entry externalData = 13; optional int32 dataLocation = 14;
  }
  message SparseTensor { optional Tensor values = 1; optional Tensor indices = 2; repeated int64 dims = 3; }
  message Sequence { repeated Tensor tensors = 3; repeated Sequence sequences = 5; repeated Map maps = 6; }
  message Map { repeated int64 keys = 3; repeated string stringKeys = 4; optional Sequence values = 5; }
  message Optional { optional Tensor tensor = 3; optional Sequence sequence = 5; optional Map map = 6; }
  message Dimension { optional int64 value = 1; optional string name = 2; optional string denotation = 3; }
  message Shape { repeated Dimension dims = 1; }
  message TensorType { optional int32 element = 1; optional Shape shape = 2; }
  message ContainerType { optional Type element = 1; }
  message MapType { optional int32 key = 1; optional Type value = 2; }
  message Type {
    optional TensorType tensor = 1; optional ContainerType sequence = 4; optional MapType map = 5;
    optional ContainerType maybe = 9;
  }
  message ValueInfo { optional string name = 1; optional Type type = 2; optional string doc = 3; repeated Entry properties = 4; }
  message Attribute {
    optional string name = 1; optional int32 type = 20;
    optional float float = 2; optional int64 int = 3; optional string string = 4; optional Tensor tensor = 5;
    optional Graph graph = 6; repeated float floats = 7; repeated int64 ints = 8; repeated string strings = 9;
    optional string reference = 21; optional SparseTensor sparseTensor = 22; optional string doc = 13;
    repeated Tensor tensors = 10; repeated Graph graphs = 11; optional Type typeProto = 14; repeated Type types = 15;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string name = 3; optional string op = 4;
    repeated Attribute attributes = 5; optional string domain = 7; optional string overload = 8;
    optional string doc = 6; repeated Entry properties = 9;
  }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor initializers = 5;
    repeated ValueInfo inputs = 11; repeated ValueInfo outputs = 12; repeated ValueInfo valueInfo = 13;
    repeated SparseTensor sparseInitializers = 15; optional string doc = 10; repeated Entry properties = 16;
  }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Function {
    optional string name = 1; repeated string inputs = 4; repeated string outputs = 5; repeated Node nodes = 7;
    repeated Opset opsets = 9; optional string domain = 10; repeated Attribute defaults = 11;
    optional string overload = 13; repeated string attributeNames = 6; optional string doc = 8;
    repeated ValueInfo valueInfo = 12;
  }
  message Model {
    optional int64 irVersion = 1; optional string producerName = 2; optional Graph graph = 7;
    repeated Opset opsets = 8; repeated Entry properties = 14; repeated Function functions = 25;
  }
`).root;

/** Tenrec's name for each of ONNX's element type numbers, and the array that holds it. */
export const elementTypes = new Map([
  [1, ['float32', Float32Array]],
  [2, ['uint8', Uint8Array]],
  [3, ['int8', Int8Array]],
  [4, ['uint16', Uint16Array]],
  [5, ['int16', Int16Array]],
  [6, ['int32', Int32Array]],
  [7, ['int64', BigInt64Array]],
  [8, ['string', Array]],
  [9, ['bool', Uint8Array]],
  [10, ['float16', Uint16Array]],
  [11, ['float64', Float64Array]],
  [12, ['uint32', Uint32Array]],
  [13, ['uint64', BigUint64Array]],
  [16, ['bfloat16', Uint16Array]],
  [17, ['float8e4m3fn', Uint8Array]],
  [18, ['float8e4m3fnuz', Uint8Array]],
  [19, ['float8e5m2', Uint8Array]],
  [20, ['float8e5m2fnuz', Uint8Array]],
  [21, ['uint4', Uint8Array]],
  [22, ['int4', Uint8Array]],
  [23, ['float4e2m1', Uint8Array]],
  [24, ['float8e8m0', Uint8Array]],
  [25, ['uint2', Uint8Array]],
  [26, ['int2', Uint8Array]],
]);
