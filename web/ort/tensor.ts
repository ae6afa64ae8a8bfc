import { type ElementType, elementCount, isElementType, storageOf, type TensorDataOf } from '../element-types.js';
import { causedBy, TenrecError } from '../error.js';
import type { ImageSource } from '../image/pixels.js';
import { type TensorSource, tensor } from '../tensor.js';
import { describe } from '../wording.js';
import {
  imageToTensor,
  type TensorFromImageOptions,
  type TensorToImageOptions,
  tensorToDataUrl,
  tensorToImageData,
} from './image.js';
import type * as types from './tensor-types.js';

type Dims = readonly number[];
type Data = TensorDataOf[ElementType];

interface Located {
  location: types.DataLocation;
  type: ElementType;
  data: Data;
  dims?: Dims;
}

interface ArrayClass {
  new (buffer: ArrayBufferLike, offset: number, length: number): Data;
  from(items: unknown[], convert?: (item: never) => unknown): Data;
}

const { Float16Array } = globalThis as { Float16Array?: ArrayClass };

/** Plain numbers convert as typed arrays convert them, wrapping and truncating, where `tensor` would refuse. */
function toTyped(type: unknown, data: unknown): unknown {
  if (!Array.isArray(data) || !isElementType(type) || type === 'string') return data;
  const { array, raw } = storageOf[type];
  if (raw) return (type === 'float16' && Float16Array?.from(data)) || data;
  try {
    return (array as unknown as ArrayClass).from(data, type.endsWith('int64') ? BigInt : undefined);
  } catch (error) {
    throw causedBy(error, 'invalid-input', `a tensor of type ${type} can't hold these values`);
  }
}

function refuseLocation(location: unknown): never {
  throw new TenrecError('unsupported', `Tenrec runs on the CPU, and has no tensors at the location "${location}".`);
}

class CpuTensor {
  readonly type: ElementType;
  dims: Dims;
  readonly size: number;
  // These have onnxruntime's names, by which programs read a tensor that has been through postMessage.
  private cpuData: Data | undefined;
  private dataLocation: types.DataLocation = 'cpu';

  constructor(first: unknown, second?: unknown, third?: unknown) {
    let [type, data, dims] = typeof first === 'string' ? [first, second, third] : [undefined, first, second];
    if ((first as Located | undefined)?.location) {
      this.dataLocation = (first as Located).location;
      if (this.dataLocation !== 'cpu-pinned') refuseLocation(this.dataLocation);
      ({ type, data, dims } = first as Located);
    }
    if (!Array.isArray(data) && !ArrayBuffer.isView(data)) {
      throw new TenrecError('invalid-input', `a tensor's data is an array or a typed array, not ${describe(data)}.`);
    }
    const made = tensor(toTyped(type, data) as TensorSource, dims as Dims | undefined, type as ElementType | undefined);
    const { buffer, byteOffset, length } = made.data as Uint16Array;
    this.cpuData = Float16Array && made.type === 'float16' ? new Float16Array(buffer, byteOffset, length) : made.data;
    this.type = made.type;
    this.dims = made.dims;
    this.size = elementCount(made.dims);
  }

  static async fromImage(image: ImageSource | string, options?: TensorFromImageOptions): Promise<CpuTensor> {
    const { type, data, dims } = await imageToTensor(image, options);
    return new CpuTensor(type, data, dims);
  }

  static fromPinnedBuffer(type: ElementType, data: Data, dims?: Dims): CpuTensor {
    return new CpuTensor({ location: 'cpu-pinned', type, data, dims });
  }

  static fromTexture = () => refuseLocation('texture');
  static fromGpuBuffer = () => refuseLocation('gpu-buffer');
  static fromMLTensor = () => refuseLocation('ml-tensor');

  get data(): Data {
    if (!this.cpuData) throw new TenrecError('disposed', 'the tensor has been disposed.');
    return this.cpuData;
  }

  get location(): types.DataLocation {
    return this.dataLocation;
  }

  get texture(): never {
    return refuseLocation('texture');
  }

  get gpuBuffer(): never {
    return refuseLocation('gpu-buffer');
  }

  get mlTensor(): never {
    return refuseLocation('ml-tensor');
  }

  async getData(): Promise<Data> {
    return this.data;
  }

  reshape(dims: Dims): CpuTensor {
    const reshaped = new CpuTensor(this.type, this.data, dims);
    reshaped.dataLocation = this.dataLocation;
    return reshaped;
  }

  dispose(): void {
    this.cpuData = undefined;
    this.dataLocation = 'none';
  }

  toImageData(options?: TensorToImageOptions) {
    return tensorToImageData(this, options);
  }

  toDataURL(options?: TensorToImageOptions): string {
    return tensorToDataUrl(this, options);
  }
}

/** onnxruntime's Tensor. */
export const Tensor = CpuTensor as unknown as types.TensorConstructor;
export interface Tensor extends types.TypedTensor<types.TensorType> {}

export declare namespace Tensor {
  type Type = types.TensorType;
  type DataTypeMap = types.DataTypeMap;
  type ElementTypeMap = types.ElementTypeMap;
  type DataType = DataTypeMap[Type];
  type ElementType = ElementTypeMap[Type];
  type DataLocation = types.DataLocation;
  type CpuPinnedDataTypes = Exclude<Type, 'string'>;
}
