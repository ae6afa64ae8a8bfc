// What a command is, and how its arguments are read and explained.
import { parseArgs } from 'node:util';
import { type FailureCode, fail } from './failure.js';
import type { Terminal } from './terminal/terminal.js';
import { bold, cyan, dim, type Line, section, table } from './terminal/text.js';

export interface Option {
  short?: string;
  /** What follows the option, as the help shows it. Without this it is a flag. */
  value?: string;
  help: string;
}

export type Options = Readonly<Record<string, Option>>;

export interface Outcome {
  /** What `--json` prints. */
  json: unknown;
  /** For a command that has done its work, but has bad news. */
  verdict?: FailureCode;
}

export interface Command {
  name: string;
  /** The first is required, and '...' after the last allows any number. */
  operands: string;
  summary: string;
  options: Options;
  examples: readonly string[];
  run(args: Arguments, terminal: Terminal): Promise<Outcome>;
}

export const commonOptions: Options = {
  json: { help: 'Print the result, or the error, as JSON' },
  help: { short: 'h', help: 'Show this help' },
};

export class Arguments {
  readonly operands: readonly string[];
  readonly #command: Command;
  readonly #values = new Map<string, string[]>();

  constructor(command: Command, args: string[]) {
    this.#command = command;
    const known = new Map(Object.entries({ ...command.options, ...commonOptions }));
    const options = Object.fromEntries(
      [...known].map(([name, { short, value }]) => [
        name,
        { type: value ? 'string' : 'boolean', ...(short && { short }) } as const,
      ]),
    );
    const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
    this.operands = positionals;
    for (const token of tokens) {
      if (token.kind !== 'option') continue;
      const { name, rawName, value, inlineValue } = token;
      const option = known.get(name) ?? this.refuse(`${command.name} has no option ${rawName}`);
      if (option.value && (!value || (!inlineValue && value.startsWith('--'))))
        this.refuse(`${rawName} needs ${option.value}`);
      if (!option.value && value !== undefined) this.refuse(`${rawName} takes no value`);
      this.#values.set(name, [...this.all(name), value ?? '']);
    }
    if (this.has('help')) return;
    if (!positionals[0]) this.refuse(`${command.name} needs ${command.operands.split(/[ .]/)[0]}`);
    if (positionals.length > 1 && !command.operands.includes('...'))
      this.refuse(`${command.name} takes one ${command.operands}, so "${positionals[1]}" is one too many`);
  }

  refuse(message: string): never {
    fail('usage', `${message}. See "tenrec ${this.#command.name} --help".`);
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  text(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  /** Zero or more. */
  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text))) return Number(text);
    return this.refuse(`--${name} needs a number, zero or more, and not "${text}"`);
  }

  /** One or more. */
  count(name: string, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? 'of 1 or more' : `from 1 to ${most}`;
    return this.refuse(`--${name} needs a whole number ${range}, and not "${text}"`);
  }

  /** Each `name=value` of an option. The name may itself have an equals sign. */
  pairs(name: string, valuePattern: RegExp, example: string): [string, string][] {
    return this.all(name).map((text) => {
      const [, key, value = ''] = /^(.+)=(.*)$/s.exec(text) ?? [];
      if (key === undefined || !valuePattern.test(value))
        this.refuse(`--${name} is written as ${example}, and not "${text}"`);
      return [key, value];
    });
  }
}

export const exampleSection = (examples: readonly string[]) =>
  section(
    'Examples',
    examples.map((example) => ['  ', dim('$ '), `tenrec ${example}`]),
  );

export function helpFor({ name, operands, summary, options, examples }: Command): Line[] {
  const rows = Object.entries({ ...options, ...commonOptions }).map(([long, { short, value, help }]) => [
    [cyan(`${short ? `-${short},` : '   '} --${long}`), value ? ` ${value}` : ''],
    help,
  ]);
  return [
    `${summary}.`,
    ...section('Usage', [['  ', bold(`tenrec ${name}`), ` ${operands} [options]`]]),
    ...section('Options', table(rows)),
    ...exampleSection(examples),
  ];
}
