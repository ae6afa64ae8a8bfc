// The types that `load<Signature>` gives a model's feeds and results. Nothing here exists at run time.
import type { NumericType } from '../tensors/element-types.js';
import type { GpuTensor } from '../tensors/gpu-tensor.js';
import type { AnyTensor, GpuFeed, Tensor } from '../tensors/tensor.js';
import type { Value } from './values.js';

/** A model's inputs and outputs by name, as `tenrec types` writes them. This one stands for any model. */
export interface ModelSignature {
  inputs: Readonly<Record<string, Value | undefined>>;
  outputs: Readonly<Record<string, Value>>;
}

/** What a signature must have. Interfaces have no index signatures, so they wouldn't pass for a `ModelSignature`'s parts. */
export type SignatureLike = Record<keyof ModelSignature, object>;

/** Checking a result's `type` narrows its `data`. */
export type AnyResults = Record<string, AnyTensor>;

export type OutputName<Signature extends SignatureLike> = keyof Signature['outputs'] & string;

/** For a run that doesn't say which outputs stay on the GPU. Without a signature, any may. */
export type KeptByDefault<Signature extends SignatureLike> = string extends keyof Signature['outputs']
  ? OutputName<Signature>
  : never;

type FeedOnGpu<Feed> = Feed extends Tensor<infer Type> ? GpuFeed<Type & NumericType> : never;
type ResultOnGpu<Result> = Result extends Tensor<infer Type> ? GpuTensor<Type & NumericType> : never;

/** Each tensor may also be on the GPU. */
export type OrOnGpu<Inputs> = { readonly [Name in keyof Inputs]: Inputs[Name] | FeedOnGpu<Inputs[Name]> };

/** The outputs that a run picks, and keeps on the GPU. Without a signature, the caller says in `Values` what they are. */
export type ResultsOf<
  Signature extends SignatureLike,
  Values,
  Picked extends OutputName<Signature>,
  Kept = never,
> = string extends keyof Signature['outputs']
  ? Values
  : { [Name in Picked]: Name extends Kept ? ResultOnGpu<Signature['outputs'][Name]> : Signature['outputs'][Name] };
