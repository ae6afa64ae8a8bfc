import type { NativeMetadata } from '../engine/bindings.js';

export interface Metadata extends Readonly<Omit<NativeMetadata, 'opsets' | 'properties'>> {
  /** Versions by domain. */
  readonly opsets: Readonly<Record<string, number>>;
  readonly properties: Readonly<Record<string, string>>;
}

export function toMetadata({ opsets, properties, ...rest }: NativeMetadata): Metadata {
  return { ...rest, opsets: Object.fromEntries(opsets), properties: Object.fromEntries(properties) };
}
