import { checkOptionNames } from '../base/option-names.js';
import { GpuTensor } from '../tensors/gpu-tensor.js';
import type { GpuDevice } from '../tensors/tensor.js';
import { deferredTensor } from './deferred.js';
import { checkDevice } from './gpu.js';
import { resizeOnGpu } from './gpu-resize.js';
import { type ImageTensor, tensorOnCpu } from './on-cpu.js';
import { type FromImageOptions, type ImageType, imageOptionNames } from './options.js';
import { type ImageSource, sizeOf } from './pixels.js';
import { planFor } from './plan.js';

export type GpuImageTensor<Type extends ImageType = ImageType> = GpuTensor<Type> & Pick<ImageTensor, 'placement'>;

/** Makes a batch of one picture on the device `gpu`, and reads no pixel back. Dispose of the tensor after use. */
export function fromImage<Type extends ImageType = 'float32'>(
  image: ImageSource,
  options: FromImageOptions<Type> & { gpu: GpuDevice },
): GpuImageTensor<Type>;
/** Makes a batch of one picture. By default it is float32 [1, 3, height, width], red first, from 0 to 1. */
export function fromImage<Type extends ImageType = 'float32'>(
  image: ImageSource,
  options?: FromImageOptions<Type> & { gpu?: undefined },
): ImageTensor<Type>;
/** For a `gpu` that may be undefined, as a model's is. */
export function fromImage<Type extends ImageType = 'float32'>(
  image: ImageSource,
  options: FromImageOptions<Type> & { gpu: GpuDevice | undefined },
): ImageTensor<Type> | GpuImageTensor<Type>;
export function fromImage(
  image: ImageSource,
  given?: FromImageOptions & { gpu?: GpuDevice | undefined },
): ImageTensor | GpuImageTensor {
  const options = given ?? {};
  checkOptionNames(options, imageOptionNames);
  if (options.gpu === undefined) return (options.defer ? deferredTensor : tensorOnCpu)(image, options);
  const size = sizeOf(image);
  const plan = planFor(size, options);
  const device = checkDevice(options.gpu);
  const { type, dims, placement } = plan;
  const buffer = resizeOnGpu(device, image, size, plan);
  return Object.assign(new GpuTensor(device, { type, dims, buffer }), { placement });
}
