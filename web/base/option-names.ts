// Refuses an option that doesn't exist, which would otherwise be passed over in silence.
import { TenrecError } from './error.js';
import { describe } from './wording.js';

/**
 * Exactly the names of a type's options, or the type checker complains. Functions that programs give the same object, as
 * they do `fromImage` and `toImageData`, share one table. No message mentions an internal option.
 */
export type OptionNames<Options> = Readonly<Record<keyof Options, true | 'internal'>>;

/** How many letters must be inserted, deleted or replaced. */
function distance(from: string, to: string): number {
  let costs = Array.from({ length: to.length + 1 }, (_, count) => count);
  for (const letter of from) {
    const above = costs;
    let left = (above[0] as number) + 1;
    costs = above.map((cost, column) => {
      if (column > 0) left = Math.min(left + 1, cost + 1, (above[column - 1] as number) + +(letter !== to[column - 1]));
      return left;
    });
  }
  return costs[to.length] as number;
}

function refuseName(given: string, table: OptionNames<object>): never {
  const names = Object.entries(table).flatMap(([name, kind]) => (kind === true ? [name] : []));
  const unlikeness = (name: string) =>
    distance(given.toLowerCase(), name.toLowerCase()) / Math.max(given.length, name.length);
  const nearest = names.reduce((best, name) => (unlikeness(name) < unlikeness(best) ? name : best));
  const hint =
    unlikeness(nearest) <= 0.5 ? `Did you mean "${nearest}"?` : `The options are: ${names.sort().join(', ')}.`;
  throw new TenrecError('invalid-input', `there is no option "${given}". ${hint}`);
}

/** What is undefined counts as left out. This allocates nothing, since every run calls it. */
export function checkOptionNames(options: object | undefined, table: OptionNames<object>): void {
  if (typeof options === 'string' || Array.isArray(options)) {
    throw new TenrecError('invalid-input', `the options must be an object, not ${describe(options)}.`);
  }
  for (const name in options) {
    if (!Object.hasOwn(table, name) && options[name as never] !== undefined) refuseName(name, table);
  }
}
