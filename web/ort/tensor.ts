import { TenrecError } from '../base/error.js';
import type { ImageSource } from '../image/pixels.js';
import { type ElementType, elementCount, type TensorDataOf } from '../tensors/element-types.js';
import type { GpuBuffer } from '../tensors/tensor.js';
import {
  imageToTensor,
  type TensorFromImageOptions,
  type TensorToImageOptions,
  tensorToDataUrl,
  tensorToImageData,
} from './image.js';
import { checkGpuContents, toContents } from './tensor-contents.js';
import type * as types from './tensor-types.js';

type Dims = readonly number[];
type Data = TensorDataOf[ElementType];

interface OnGpu {
  gpuBuffer: GpuBuffer;
  download?: () => Promise<Data>;
  dispose?: () => void;
  isDownloading?: boolean;
}

interface Located extends OnGpu {
  location: types.DataLocation;
  type: ElementType;
  data: Data;
  dims?: Dims;
}

function refuseLocation(location: unknown): never {
  throw new TenrecError('unsupported', `Tenrec has no tensors at the location "${location}".`);
}

export const disposedError = () => new TenrecError('disposed', 'the tensor has been disposed.');

const misused = (fault: string) => new TenrecError('invalid-input', `the tensor ${fault}.`);

class OrtTensor {
  readonly type: ElementType;
  dims: Dims;
  readonly size: number;
  // These have onnxruntime's names, by which programs read a tensor that has been through postMessage.
  private cpuData: Data | undefined;
  private dataLocation: types.DataLocation = 'cpu';
  declare private onGpu: OnGpu | undefined;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    let [type, data, dims] = typeof first === 'string' ? [first, second, third] : [undefined, first, second];
    if ((first as Located | undefined)?.location) {
      this.dataLocation = (first as Located).location;
      if (!['cpu-pinned', 'gpu-buffer'].includes(this.dataLocation)) refuseLocation(this.dataLocation);
      ({ type, data, dims } = first as Located);
    }
    if (this.dataLocation === 'gpu-buffer') {
      const { gpuBuffer, download, dispose } = first as Located;
      checkGpuContents(type, gpuBuffer, dims);
      this.onGpu = { gpuBuffer, download, dispose };
    } else {
      ({ type, dims, data } = toContents(type, data, dims));
      this.cpuData = data as Data;
      Object.defineProperty(this, 'data', ownData);
    }
    this.type = type as ElementType;
    this.dims = dims as Dims;
    this.size = elementCount(this.dims);
  }

  static async fromImage(image: ImageSource | string, options?: TensorFromImageOptions): Promise<OrtTensor> {
    const { type, data, dims } = await imageToTensor(image, options);
    return new OrtTensor(type, data, dims);
  }

  static fromPinnedBuffer(type: ElementType, data: Data, dims?: Dims): OrtTensor {
    return new OrtTensor({ location: 'cpu-pinned', type, data, dims });
  }

  static fromGpuBuffer(
    gpuBuffer: GpuBuffer,
    options: types.TensorFromGpuBufferOptions<types.GpuBufferDataType>,
  ): OrtTensor {
    const { dataType, dims, download, dispose } = Object(options);
    return new OrtTensor({ location: 'gpu-buffer', type: dataType ?? 'float32', gpuBuffer, dims, download, dispose });
  }

  static fromTexture = () => refuseLocation('texture');
  static fromMLTensor = () => refuseLocation('ml-tensor');

  get data(): Data {
    if (!this.cpuData) throw this.onGpu ? misused('is on the GPU. Use getData() or gpuBuffer') : disposedError();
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

  get gpuBuffer(): GpuBuffer {
    if (!this.onGpu) throw this.dataLocation === 'none' ? disposedError() : misused('is not on the GPU');
    return this.onGpu.gpuBuffer;
  }

  get mlTensor(): never {
    return refuseLocation('ml-tensor');
  }

  async getData(releaseData?: boolean): Promise<Data> {
    const { onGpu } = this;
    if (!onGpu || this.dataLocation !== 'gpu-buffer') return this.data;
    if (!onGpu.download) throw misused('is on the GPU, and was made without "download"');
    this.refuseIfDownloading();
    onGpu.isDownloading = true;
    try {
      this.cpuData = await onGpu.download();
    } finally {
      onGpu.isDownloading = false;
    }
    this.dataLocation = 'cpu';
    Object.defineProperty(this, 'data', ownData);
    if (releaseData) this.releaseBuffer();
    return this.data;
  }

  reshape(dims: Dims): OrtTensor {
    if (this.dataLocation === 'gpu-buffer') return this.viewOfBuffer(dims);
    const reshaped = new OrtTensor(this.type, this.data, dims);
    reshaped.dataLocation = this.dataLocation;
    return reshaped;
  }

  dispose(): void {
    this.refuseIfDownloading();
    // A copy leaves the data out from now on, where reading it would throw.
    Reflect.deleteProperty(this, 'data');
    this.cpuData = undefined;
    this.dataLocation = 'none';
    this.releaseBuffer();
  }

  toImageData(options?: TensorToImageOptions) {
    return tensorToImageData(this, options);
  }

  toDataURL(options?: TensorToImageOptions): string {
    return tensorToDataUrl(this, options);
  }

  /** As in onnxruntime, it can neither download nor release the buffer. */
  private viewOfBuffer(dims: Dims): OrtTensor {
    const view = OrtTensor.fromGpuBuffer(this.gpuBuffer, { dataType: this.type as types.GpuBufferDataType, dims });
    if (view.size !== this.size) throw misused(`has ${this.size} elements, and the new shape has ${view.size}`);
    return view;
  }

  private refuseIfDownloading(): void {
    if (this.onGpu?.isDownloading) throw misused('is being downloaded');
  }

  private releaseBuffer(): void {
    const { onGpu } = this;
    if (!onGpu) return;
    this.onGpu = undefined;
    onGpu.dispose?.();
  }
}

/** In onnxruntime 1.14 `data` was a plain field, and programs of that time copy tensors with `Object.assign`. */
const ownData = { ...Object.getOwnPropertyDescriptor(OrtTensor.prototype, 'data'), enumerable: true };

/** onnxruntime's Tensor. */
export const Tensor = OrtTensor as unknown as types.TensorConstructor;
export interface Tensor extends types.TypedTensor<types.TensorType> {}

export declare namespace Tensor {
  type Type = types.TensorType;
  type DataTypeMap = types.DataTypeMap;
  type ElementTypeMap = types.ElementTypeMap;
  type DataType = DataTypeMap[Type];
  type ElementType = ElementTypeMap[Type];
  type DataLocation = types.DataLocation;
  type GpuBufferType = GpuBuffer;
  type GpuBufferDataTypes = types.GpuBufferDataType;
  type CpuPinnedDataTypes = Exclude<Type, 'string'>;
}
