// What can go wrong, and the exit code that says so.
import { getSystemErrorMap } from 'node:util';
import { type ErrorCode, TenrecError } from 'tenrec';

export type FailureCode = ErrorCode | 'test-failed' | 'usage' | 'write-failed' | 'internal';

export const exitCodes: Record<FailureCode, number> = {
  'test-failed': 1,
  usage: 2,
  'fetch-failed': 3,
  'write-failed': 3,
  'invalid-model': 4,
  'invalid-graph': 4,
  unsupported: 5,
  'invalid-input': 6,
  limit: 7,
  'out-of-memory': 7,
  'operator-failed': 8,
  'engine-failed': 8,
  disposed: 8,
  internal: 8,
};

/** An error whose message says all there is to say. */
export class Failure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function fail(code: FailureCode, message: string): never {
  throw new Failure(code, message);
}

export const listNames = (names: readonly string[]) => names.map((name) => `"${name}"`).join(', ') || 'none';

/** The system's words for the error at the bottom, without its code and the call that failed. */
export function reasonOf(error: unknown): string {
  const { cause, errors, errno, message = String(error) } = Object(error);
  if (cause ?? errors?.[0]) return reasonOf(cause ?? errors[0]);
  return getSystemErrorMap().get(errno)?.[1] ?? message.replace(/\.$/, '');
}

export interface FailureReport {
  code: FailureCode;
  message: string;
  node?: string;
  input?: string;
}

export function reportOf(error: unknown): FailureReport {
  if (error instanceof Failure) return { code: error.code, message: error.message };
  if (error instanceof TenrecError) {
    const { code, cause, node, input } = error;
    const message = cause
      ? error.message.replace(/(could not be read): .*/s, `$1: ${reasonOf(cause)}.`)
      : error.message;
    return { code, message, node, input };
  }
  // This is how JavaScript refuses an array or a string that is too large.
  if (error instanceof RangeError) return { code: 'limit', message: `the work is too large: ${reasonOf(error)}.` };
  return { code: 'internal', message: `Tenrec has a fault: ${String(error)}` };
}
