// protobufjs has no ES module build, and its script leaves a global.
import '../../node_modules/protobufjs/dist/protobuf.js';

export default globalThis.protobuf;
