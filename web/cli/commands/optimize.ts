import type { Rewrites } from 'tenrec/graph';
import type { Command } from '../command.js';
import { ModelOutput, outputOptions, outputPath } from '../model-output.js';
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

const ending = '.optimized.onnx';

export const optimize: Command = {
  name: 'optimize',
  operands: 'MODEL',
  summary: 'Simplify a model, and save it as plain ONNX',
  options: { ...outputOptions(ending), ...dimOption },
  examples: ['optimize model.onnx', 'optimize model.onnx --dim batch=1 -o fixed.onnx'],

  async run(args, terminal) {
    const path = outputPath(args, ending);
    const { graph, bytes: bytesBefore } = await openGraph(args, terminal);
    const output = new ModelOutput(path, args, await localFiles(sourceOf(args)), { mayReplaceInput: true });

    terminal.progress('Optimising');
    const report = graph.optimize();
    terminal.progress('Writing');
    const files = output.write(output.save(graph));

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
