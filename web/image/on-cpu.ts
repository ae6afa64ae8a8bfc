// `fromImage` without a GPU. `tenrec/ort` imports this alone, and so gets no shaders.
import type { Tensor } from '../tensors/tensor.js';
import { elementsOf } from './elements.js';
import type { FromImageOptions, ImageType } from './options.js';
import { type ImageSource, type Rectangle, sizeOf } from './pixels.js';
import { planFor } from './plan.js';

export interface ImageTensor<Type extends ImageType = ImageType> extends Tensor<Type> {
  /** Where the whole picture lies, in the tensor's pixels. It maps a model's boxes back to the picture. */
  readonly placement: Rectangle;
}

export function tensorOnCpu(source: ImageSource, options: FromImageOptions): ImageTensor {
  const size = sizeOf(source);
  const plan = planFor(size, options);
  return { type: plan.type, dims: plan.dims, data: elementsOf(source, size, plan), placement: plan.placement };
}
