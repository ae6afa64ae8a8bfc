import { TenrecError } from '../base/error.js';
import type { ImageSource } from '../image/pixels.js';
import { type ElementType, elementCount, type TensorDataOf } from '../tensors/element-types.js';
import {
  imageToTensor,
  type TensorFromImageOptions,
  type TensorToImageOptions,
  tensorToDataUrl,
  tensorToImageData,
} from './image.js';
import { toContents } from './tensor-contents.js';
import type * as types from './tensor-types.js';

type Dims = readonly number[];
type Data = TensorDataOf[ElementType];

interface Located {
  location: types.DataLocation;
  type: ElementType;
  data: Data;
  dims?: Dims;
}

function refuseLocation(location: unknown): never {
  throw new TenrecError('unsupported', `Tenrec runs on the CPU, and has no tensors at the location "${location}".`);
}

export const disposedError = () => new TenrecError('disposed', 'the tensor has been disposed.');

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
    const made = toContents(type, data, dims);
    this.cpuData = made.data;
    Object.defineProperty(this, 'data', ownData);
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
    if (!this.cpuData) throw disposedError();
    return this.cpuData;
  }

  set data(data: Data) {
    this.cpuData = data;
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
    // A copy leaves the data out from now on, where reading it would throw.
    Reflect.deleteProperty(this, 'data');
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

/** In onnxruntime 1.14 `data` was a plain field, and programs of that time copy tensors with `Object.assign`. */
const ownData = { ...Object.getOwnPropertyDescriptor(CpuTensor.prototype, 'data'), enumerable: true };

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
