import type { Command } from '../command.js';
import { fail } from '../failure.js';
import { ModelOutput, outputOptions, outputPath } from '../model-output.js';
import { dimOption, localFiles, openGraph, shownSourceOf, sourceOf } from '../opening.js';
import { counted, formatBytes } from '../terminal/quantities.js';
import { bold, dim } from '../terminal/text.js';

const ending = '.onnx';

export const convert: Command = {
  name: 'convert',
  operands: 'MODEL',
  summary: 'Save a TFLite or .ort model as ONNX',
  options: {
    ...outputOptions(ending),
    ...dimOption,
    'keep-unknown': { help: 'Write the model even if Tenrec lacks some of its operators' },
  },
  examples: ['convert model.tflite', 'convert model.ort -o model.onnx'],

  async run(args, terminal) {
    const path = outputPath(args, ending);
    const { graph } = await openGraph(args, terminal);
    const output = new ModelOutput(path, args, await localFiles(sourceOf(args)));
    const unsupported = graph.unsupportedOperators().map(({ domain, op }) => (domain ? `${domain}.${op}` : op));
    const lack = `Tenrec lacks ${counted(unsupported.length, 'operator')} of this model: ${unsupported.join(', ')}.`;
    if (unsupported.length > 0 && !args.has('keep-unknown'))
      fail('unsupported', `${lack} --keep-unknown writes it all the same.`);

    terminal.progress('Writing');
    const files = output.write(output.save(graph));
    const nodes = graph.nodes.length;
    const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
    terminal.print([
      bold(shownSourceOf(args)),
      dim(`${counted(nodes, 'node')} · ${formatBytes(bytes)}`),
      ...(unsupported.length > 0 ? [lack] : []),
      '',
      `Wrote ${files.map(({ path }) => path).join(' and ')}.`,
    ]);
    return { json: { model: shownSourceOf(args), nodes, unsupported, files } };
  },
};
