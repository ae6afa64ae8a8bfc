// Marks in the developer tools' timeline, made only while `env.trace` is on.
import { env } from './env.js';

const isTracing = () => env.trace ?? env.wasm.trace;

export function TRACE(deviceType: string, label: string): void {
  if (isTracing()) console.timeStamp?.(`${deviceType}::ORT::${label}`);
}

export const TRACE_FUNC_BEGIN = (label = ''): void => TRACE('CPU', `FUNC_BEGIN::${label}`);
export const TRACE_FUNC_END = (label = ''): void => TRACE('CPU', `FUNC_END::${label}`);

export function TRACE_EVENT_BEGIN(label?: string): void {
  if (isTracing()) console.time(`ORT::${label}`);
}

export function TRACE_EVENT_END(label?: string): void {
  if (isTracing()) console.timeEnd(`ORT::${label}`);
}
