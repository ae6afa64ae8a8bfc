// Which of a session's results stay on the GPU, and the tensors that they become.
import { refuseOption } from '../base/error.js';
import type { ValueInfo } from '../running/model.js';
import { elementCount, storageOf } from '../tensors/element-types.js';
import type { GpuTensor } from '../tensors/gpu-tensor.js';
import type { HeededOptions } from './load-options.js';
import { Tensor } from './tensor.js';
import { toContents } from './tensor-contents.js';

/** The names of those that are preferred there, and that a buffer can hold. */
export function outputsOnGpu(outputs: readonly ValueInfo[], options: HeededOptions): Set<string> {
  const preferred = options.preferredOutputLocation ?? (options.enableGraphCapture ? 'gpu-buffer' : 'cpu');
  const kept = outputs.filter(({ name, type }) => {
    const location = typeof preferred === 'string' ? preferred : Object.hasOwn(preferred, name) && preferred[name];
    if (location && !['cpu', 'cpu-pinned', 'gpu-buffer'].includes(location))
      refuseOption('preferredOutputLocation', '"cpu", "cpu-pinned" or "gpu-buffer", for all outputs or by name');
    return location === 'gpu-buffer' && Object.hasOwn(storageOf, type);
  });
  return new Set(kept.map(({ name }) => name));
}

/** An empty result is on the CPU, as in onnxruntime: transformers.js drops Whisper's without disposing of them. */
export function toOwningTensor(result: GpuTensor): Tensor {
  const { type, dims, buffer } = result;
  if (elementCount(dims) === 0) {
    result.dispose();
    return new Tensor(type as Tensor.Type, new storageOf[type].array(0) as never, dims);
  }
  return Tensor.fromGpuBuffer(buffer, {
    dataType: type as Tensor.GpuBufferDataTypes,
    dims,
    download: async () => toContents(type, (await result.read()).data, dims).data as never,
    dispose: () => result.dispose(),
  });
}
