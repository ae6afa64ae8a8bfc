import { basename, dirname, join } from 'node:path';
import { TenrecError } from 'tenrec';
import type { Graph, Rewrites, SavedModel } from 'tenrec/graph';
import type { Command } from '../command.js';
import { fail } from '../failure.js';
import { fileStems, isSameFile, refuseOverwriting, statOf, writeFiles } from '../files.js';
import { dimOption, localFiles, openGraph, shownSourceOf, sourceOf } from '../opening.js';
import { formatBytes, formatCount } from '../terminal/quantities.js';
import { bold, dim, section, table } from '../terminal/text.js';

const rewriteNames: Record<keyof Rewrites, string> = {
  constantNodes: 'Constant nodes made initializers',
  foldedConstants: 'Constants folded',
  foldedShapes: 'Shapes folded',
  noOps: 'Nodes that did nothing',
  mergedTransposes: 'Transposes merged',
  mergedReshapes: 'Reshapes merged',
  commonSubexpressions: 'Twins merged',
  foldedIntoWeights: 'Scales and biases folded into weights',
  inlinedBranches: 'Branches inlined',
  deadNodes: 'Nodes that nothing needed',
  unusedConstants: 'Constants that nothing needed',
};

/** In the current folder. */
function defaultOutput(source: string): string {
  const name = basename(/^\w\w+:/.test(source) && URL.canParse(source) ? new URL(source).pathname : source);
  return `${fileStems([name.replace(/\.onnx$/i, '')])[0]}.optimized.onnx`;
}

/** A model that is too large for one file gets external data whether it asks or not. */
function save(graph: Graph, externalData: string, isExternal: boolean): SavedModel {
  try {
    if (!isExternal) return { model: graph.toOnnx(), externalData: {} };
  } catch (error) {
    if (!(error instanceof TenrecError) || error.code !== 'limit') throw error;
  }
  return graph.toOnnx({ externalData });
}

/** `--force` lets the model be replaced by name. It never lets the input lose its weights to another model's. */
function checkTargets(output: string, targets: readonly string[], sources: readonly string[], isForced: boolean): void {
  const isInPlace = sources[0] !== undefined && isSameFile(output, sources[0]);
  if (!isInPlace) refuseOverwriting(targets, sources);
  const existing = targets.find((target) => statOf(target)?.isFile());
  if (existing === undefined || isForced) return;
  fail(
    'usage',
    `${existing} ${isInPlace ? 'is the input' : 'exists'}. Choose another --output, or replace it with --force.`,
  );
}

export const optimize: Command = {
  name: 'optimize',
  operands: 'MODEL',
  summary: 'Simplify a model, and save it as plain ONNX',
  options: {
    output: { short: 'o', value: 'FILE', help: 'Where to write (default: NAME.optimized.onnx)' },
    ...dimOption,
    'external-data': { help: 'Put the weights in a file beside the model' },
    force: { short: 'f', help: 'Replace files that exist' },
  },
  examples: ['optimize model.onnx', 'optimize model.onnx --dim batch=1 -o fixed.onnx'],

  async run(args, terminal) {
    const source = sourceOf(args);
    const output = args.text('output') ?? defaultOutput(source);
    if (/[\\/]$/.test(output) || statOf(output)?.isDirectory())
      args.refuse(`--output needs a file, and ${output} is a folder`);
    const { graph, bytes: bytesBefore } = await openGraph(args, terminal);
    const sources = await localFiles(source);
    checkTargets(output, [output], sources, args.has('force'));

    terminal.progress('Optimising');
    const report = graph.optimize();
    terminal.progress('Writing');
    const saved = save(graph, `${basename(output)}_data`, args.has('external-data') || sources.length > 1);
    // The model comes last, so that it never names weights that aren't there yet.
    const contents = [
      ...Object.entries(saved.externalData).map(([name, bytes]) => [join(dirname(output), name), bytes] as const),
      [output, saved.model] as const,
    ];
    checkTargets(
      output,
      contents.map(([path]) => path),
      sources,
      args.has('force'),
    );
    writeFiles(new Map(contents.map(([path, bytes]) => [path, [bytes]])));

    const files = contents.map(([path, bytes]) => ({ path, bytes: bytes.length })).reverse();
    const bytesAfter = files.reduce((sum, file) => sum + file.bytes, 0);
    const rewrites = Object.entries(report.rewrites)
      .filter(([, count]) => count > 0)
      .map(([name, count]) => [formatCount(count), rewriteNames[name as keyof Rewrites]]);
    const changes = [
      ['Nodes', formatCount(report.nodesBefore), dim('→'), bold(formatCount(report.nodesAfter))],
      ['Size', formatBytes(bytesBefore), dim('→'), bold(formatBytes(bytesAfter))],
    ];
    terminal.print([
      bold(shownSourceOf(args)),
      ...section('Rewrites', rewrites.length > 0 ? table(rewrites, 'r') : [dim('  There was nothing to simplify.')]),
      ...section('Result', table(changes, 'lrlr')),
      '',
      `Wrote ${files.map(({ path }) => path).join(' and ')}.`,
    ]);
    return { json: { model: shownSourceOf(args), ...report, bytesBefore, bytesAfter, files } };
  },
};
