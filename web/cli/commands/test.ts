import { basename, relative, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { backendOption, prepareBackend } from '../backend.js';
import { checkCase, defaultTolerance, findCases } from '../cases.js';
import type { Arguments, Command } from '../command.js';
import { type FailureReport, fail, reportOf } from '../failure.js';
import { threadsOf, threadsOption } from '../opening.js';
import { counted, formatCount, formatTime } from '../terminal/quantities.js';
import { bold, dim, green, type Line, red } from '../terminal/text.js';

/** Among more cases than this, the failures would be lost in the list of those that pass. */
const mostListed = 50;

function chooseCases(args: Arguments): { name: string; folder: string }[] {
  let filter: RegExp;
  try {
    filter = new RegExp(args.text('filter') ?? '');
  } catch {
    args.refuse(`--filter needs a regular expression, and "${args.text('filter')}" is none`);
  }
  const visited = new Set<string>();
  const cases = args.operands.flatMap((root) =>
    findCases(root, visited).map((folder) => ({
      name: args.operands.length > 1 ? folder : relative(root, folder) || basename(resolve(folder)),
      folder,
    })),
  );
  if (cases.length === 0)
    fail('usage', `there is no case in ${args.operands.join(' or ')}: no folder has a test_data_set_0.`);
  const chosen = cases.filter(({ name }) => filter.test(name));
  return chosen.length > 0 ? chosen : fail('usage', `--filter matches none of ${counted(cases.length, 'case')}.`);
}

export const test: Command = {
  name: 'test',
  operands: 'FOLDER...',
  summary: "Check models against expected outputs, in ONNX's test layout",
  options: {
    filter: { value: 'PATTERN', help: "A regular expression for the cases' names" },
    rtol: { value: 'NUMBER', help: `Relative tolerance (default: the case's, or ${defaultTolerance.rtol})` },
    atol: { value: 'NUMBER', help: `Absolute tolerance (default: the case's, or ${defaultTolerance.atol})` },
    ...backendOption,
    ...threadsOption,
  },
  examples: ['test cases/resnet', 'test cases --filter conv --rtol 0.01'],

  async run(args, terminal) {
    const overrides = Object.fromEntries(
      ['rtol', 'atol'].filter((name) => args.has(name)).map((name) => [name, args.number(name)]),
    );
    const threads = threadsOf(args);
    const cases = chooseCases(args);
    const { backend } = await prepareBackend(args);
    const start = performance.now();
    const results: { name: string; folder: string; passed: boolean; milliseconds: number; error?: FailureReport }[] =
      [];
    for (const { name, folder } of cases) {
      terminal.progress('Testing', results.length / cases.length, `${results.length + 1} of ${cases.length}: ${name}`);
      const before = performance.now();
      const error = await checkCase(folder, overrides, { threads, backend }).then(() => undefined, reportOf);
      const milliseconds = performance.now() - before;
      results.push({ name, folder, passed: !error, milliseconds, error });
      if (error) terminal.print([[red('✗'), ` ${name}`], dim(`  ${error.message}`)]);
      else if (cases.length <= mostListed)
        terminal.print([[green('✓'), ` ${name}`, dim(`  ${formatTime(milliseconds)}`)]]);
      // A model's heap and threads are released only in a turn of the event loop.
      await nextTurn();
    }

    const passed = results.filter((result) => result.passed).length;
    const failed = results.length - passed;
    const summary: Line = [
      bold(`${formatCount(passed)} of ${counted(results.length, 'case')} passed`),
      failed > 0 ? [', ', red(`${formatCount(failed)} failed`)] : '',
      dim(` in ${formatTime(performance.now() - start)}`),
    ];
    terminal.print(failed > 0 || cases.length <= mostListed ? ['', summary] : [summary]);
    return { json: { passed, failed, cases: results }, verdict: failed > 0 ? 'test-failed' : undefined };
  },
};
