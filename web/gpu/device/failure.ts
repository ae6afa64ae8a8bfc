import type { BackendFailure } from '../../engine/backend.js';

/** Why a run can't go on. The engine turns it into a TenrecError that names the node. */
export class Failure extends Error implements BackendFailure {
  readonly code: BackendFailure['code'];
  origin = 0;

  constructor(code: BackendFailure['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure('engine-failed', `WebGPU reported an error: ${String(Object(error).message).trim()}`);
}
