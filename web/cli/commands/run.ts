import { join } from 'node:path';
import type { Tensor, Value } from 'tenrec';
import { backendOption } from '../backend.js';
import type { Command } from '../command.js';
import { elementsOf, isTensor } from '../elements.js';
import { runOnce, valueSection } from '../feeds.js';
import { fileStems, refuseOverwriting, writeFiles } from '../files.js';
import { toJson, toJsonElement } from '../formats/json.js';
import { writeNpy } from '../formats/npy.js';
import { feedOptions } from '../inputs/given.js';
import { dimOption, localFiles, openModel, sourceOf, threadsOption } from '../opening.js';
import { formatTime } from '../terminal/quantities.js';
import { bar, cyan, dim, type Line, section, table } from '../terminal/text.js';
import { describeValue, formatElement } from '../terminal/values.js';

const mostNamedFiles = 3;

interface Ranked {
  index: number;
  value: number | bigint;
}

/** The largest elements first, and the earlier of equals. NaN has no rank. */
function largest(value: Tensor, count: number): Ranked[] {
  const top: Ranked[] = [];
  for (const [index, element] of (elementsOf(value) as Float64Array | BigInt64Array).entries()) {
    if (Number.isNaN(element)) continue;
    const place = top.findLastIndex((ranked) => ranked.value >= element) + 1;
    if (place < count) top.splice(place, 0, { index, value: element });
    if (top.length > count) top.pop();
  }
  return top;
}

function topSection(name: string, type: string, top: readonly Ranked[]): Line[] {
  const most = Math.max(0, Number(top[0]?.value));
  const rows = top.map(({ index, value }) => [
    dim(`[${index}]`),
    formatElement(value, type),
    cyan(most > 0 ? bar(Number(value) / most, 24) : ''),
  ]);
  return section(`Largest of ${name}`, table(rows, 'r'));
}

/** Returns each output's path. NumPy has no sequences or maps, so those are JSON. */
function saveOutputs(folder: string, outputs: readonly { name: string; value: Value }[], sources: string[]): string[] {
  const stems = fileStems(outputs.map(({ name }) => name));
  const files = new Map(
    outputs.map(({ value }, index) => [
      join(folder, `${stems[index]}.${isTensor(value) ? 'npy' : 'json'}`),
      isTensor(value) ? writeNpy(value) : [Buffer.from(`${JSON.stringify(toJson(value))}\n`)],
    ]),
  );
  refuseOverwriting([...files.keys()], sources);
  writeFiles(files);
  return [...files.keys()];
}

export const run: Command = {
  name: 'run',
  operands: 'MODEL [INPUT...]',
  summary: 'Run a model once, on your inputs or on made-up ones',
  options: {
    ...feedOptions,
    ...dimOption,
    output: { short: 'o', value: 'FOLDER', help: 'Write each output there, as a .npy file' },
    top: { value: 'COUNT', help: 'List the largest elements of each output' },
    ...backendOption,
    ...threadsOption,
  },
  examples: [
    'run model.onnx',
    'run model.onnx cat.jpg --mean 0.485,0.456,0.406 --deviation 0.229,0.224,0.225 --top 5',
    'run model.onnx -i audio=clip.wav -i sr=16000 -o results',
  ],

  async run(args, terminal) {
    const [folder, topCount] = [args.text('output'), args.count('top')];
    const { model, facts, heading } = await openModel(args, terminal);
    const first = await runOnce(model, args, terminal);
    const outputs = Object.entries(first.results).map(([name, value]) => {
      const isRanked = topCount !== undefined && isTensor(value) && value.type !== 'string';
      const type = isTensor(value) ? value.type : (model.outputs.find((info) => info.name === name)?.type as string);
      return { name, type, value, top: isRanked ? largest(value, topCount) : undefined };
    });
    const paths = folder ? saveOutputs(folder, outputs, [...first.paths, ...(await localFiles(sourceOf(args)))]) : [];

    const rows = outputs.map(({ name, value }) => [name, ...describeValue(value)]);
    terminal.print([
      ...heading,
      ...first.lines,
      ...valueSection('Outputs', rows),
      ...outputs.flatMap(({ name, type, top }) => topSection(name, type, top ?? [])),
      '',
      [`Ran in ${formatTime(first.milliseconds)}.`, dim(' Later runs are faster, and "tenrec bench" times those.')],
      ...(folder
        ? [`Wrote ${paths.length > mostNamedFiles ? `${paths.length} files to ${folder}` : paths.join(', ')}.`]
        : []),
    ]);

    const describe = ({ name, type, value, top }: (typeof outputs)[number], index: number) => {
      const contents = terminal.wantsJson && !folder ? toJson(value) : undefined;
      return {
        name,
        type,
        dims: isTensor(value) ? value.dims : null,
        data: isTensor(value) ? Object(contents).data : contents,
        file: paths[index],
        top: top?.map((ranked) => ({ ...ranked, value: toJsonElement(ranked.value, type) })),
      };
    };
    return {
      json: { ...facts, runMilliseconds: first.milliseconds, inputs: first.json, outputs: outputs.map(describe) },
    };
  },
};
