import { hideSecrets } from './url-secrets.js';
import { describe } from './wording.js';

export type ErrorCode =
  | 'invalid-model'
  | 'unsupported'
  | 'invalid-input'
  | 'invalid-graph'
  | 'limit'
  | 'out-of-memory'
  | 'fetch-failed'
  | 'operator-failed'
  | 'engine-failed'
  | 'disposed';

export interface ErrorDetails {
  node?: string;
  input?: string;
  cause?: unknown;
}

/** Every failure of Tenrec, other than an abort. */
export class TenrecError extends Error {
  static {
    Object.defineProperty(TenrecError.prototype, 'name', { value: 'TenrecError', writable: true, configurable: true });
  }

  readonly code: ErrorCode;
  /** The node at fault, where there is one. */
  declare readonly node?: string;
  /** The input at fault, where there is one. */
  declare readonly input?: string;

  constructor(code: ErrorCode, message: string, { node, input, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    if (node) this.node = node;
    if (input) this.input = input;
    // Consoles print the stack, so the code goes there too.
    this.stack = this.stack?.replace(/^TenrecError:/, `TenrecError [${code}]:`);
  }

  override toString(): string {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

/** Anything can be thrown, and not every object can become a string. */
export function reasonOf(cause: unknown): string {
  return String(Object(cause).message ?? (typeof cause === 'object' ? describe(cause) : cause)).replace(/\.$/, '');
}

/** Wraps an error of the host. `what` says what failed, and the host's own words follow. */
export function causedBy(cause: unknown, code: ErrorCode, what: string): TenrecError {
  if (cause instanceof TenrecError) return cause;
  return new TenrecError(code, `${what}: ${reasonOf(cause)}.`, { cause });
}

/** For what the host threw when it read a source, which may have a URL. */
export function unreadSource(cause: unknown, name: string, url?: string): TenrecError {
  const isShown = url === undefined || cause instanceof TenrecError;
  return causedBy(isShown ? cause : hideSecrets(cause, url), 'fetch-failed', `${name} could not be read`);
}

/** For what a caller's values threw when they were read or copied. */
export function unreadable(cause: unknown): TenrecError {
  return causedBy(
    cause,
    cause instanceof RangeError ? 'out-of-memory' : 'invalid-input',
    'a value could not be copied',
  );
}

export function refuseOption(name: string, expected: string): never {
  throw new TenrecError('invalid-input', `option "${name}" must be ${expected}.`);
}
