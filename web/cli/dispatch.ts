// Finds the command that the arguments name, runs it, and reports how it went.
import { createRequire } from 'node:module';
import { Arguments, exampleSection, helpFor, type Outcome } from './command.js';
import { bench } from './commands/bench.js';
import { compare } from './commands/compare.js';
import { convert } from './commands/convert.js';
import { inspect } from './commands/inspect.js';
import { optimize } from './commands/optimize.js';
import { quantize } from './commands/quantize.js';
import { run } from './commands/run.js';
import { test } from './commands/test.js';
import { types } from './commands/types.js';
import { exitCodes, fail, reportOf } from './failure.js';
import { hideSecrets } from './terminal/secrets.js';
import { type Streams, Terminal } from './terminal/terminal.js';
import { bold, cyan, dim, type Line, section, table } from './terminal/text.js';

export const commands = [inspect, run, bench, compare, test, optimize, quantize, convert, types];
const { version } = createRequire(import.meta.url)('tenrec/package.json');

const overview = (): Line[] => [
  [bold('Tenrec'), ` ${version}, a small and fast runtime for ONNX, TFLite and .ort models.`],
  ...section('Usage', [['  ', bold('tenrec'), ' COMMAND [options]']]),
  ...section('Commands', table(commands.map(({ name, summary }) => [cyan(name), summary]))),
  ...exampleSection(['inspect model.onnx', 'run model.onnx input.npy --output results', 'bench model.onnx --profile']),
  '',
  dim('A model is a path or a URL. Each command has --help and --json.'),
];

function findCommand(name: string) {
  const command = commands.find((command) => command.name === name);
  if (command) return command;
  if (/\.(onnx|ort|tflite)\b/i.test(name)) fail('usage', `a command must come first, as in "tenrec run ${name}".`);
  fail('usage', `"${name}" is not a command. Choose from: ${commands.map(({ name }) => name).join(', ')}.`);
}

async function dispatch(argv: string[], terminal: Terminal): Promise<Outcome | undefined> {
  const [name = '--help', ...rest] = argv[0] === '--json' ? argv.slice(1) : argv;
  if (name === '--version' || name === '-v') {
    terminal.print([version]);
    return { json: { version } };
  }
  let help: Line[];
  if (['--help', '-h', 'help'].includes(name)) {
    help = rest[0] && !rest[0].startsWith('-') ? helpFor(findCommand(rest[0])) : overview();
  } else {
    const command = findCommand(name);
    const args = new Arguments(command, rest);
    if (!args.has('help')) return command.run(args, terminal);
    help = helpFor(command);
  }
  terminal.printHelp(help);
  return undefined;
}

/** Resolves to the exit code. */
export async function runCommandLine(argv: string[], streams: Streams): Promise<number> {
  const options = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  const terminal = new Terminal(streams, options.includes('--json'));
  try {
    const outcome = await dispatch(argv, terminal);
    if (outcome) terminal.printJson(outcome.json);
    return outcome?.verdict ? exitCodes[outcome.verdict] : 0;
  } catch (error) {
    const report = reportOf(error);
    report.message = hideSecrets(report.message, argv);
    terminal.printError(report.message);
    terminal.printJson({ error: report });
    return exitCodes[report.code];
  }
}
