import { TenrecError, type ValueInfo } from 'tenrec';
import type { Graph, Value } from 'tenrec/graph';
import type { Command } from '../command.js';
import { isElementType } from '../element-types.js';
import { dimOption, openGraph, shownSourceOf } from '../opening.js';
import { withoutOwnState } from '../own-state.js';

type Port = Pick<ValueInfo, 'name' | 'dims' | 'optional'> & { type: Value['type'] };

/** All but printable ASCII is spelt out, so that a name stays text, also where a shell changes the encoding. */
const quote = (name: string) =>
  JSON.stringify(name).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const keyOf = (name: string) => (/^[a-z_$][\w$]*$/i.test(name) ? name : quote(name));

/** A dimension's name that could end the comment, or mean something in it, is left out. */
const commentOf = (dims: NonNullable<Port['dims']>) =>
  `/** [${dims.map((dim) => (/^[\w .,+*/()-]+$/.test(`${dim}`) && !`${dim}`.includes('*/') ? dim : '?')).join(', ')}] */`;

/** What makes a sequence says what its items are. */
function itemType(sequence: Value | undefined): string {
  let producer = sequence?.producer;
  while (producer?.op === 'Identity') producer = producer.inputs[0].producer;
  if (producer?.op === 'ZipMap') return 'ValueMap';
  return /Sequence/.test(producer?.op ?? '') ? 'AnyTensor' : 'Value';
}

/** The type, and the name that it needs imported. */
function typeOf({ name, type }: Port, graph: Graph): [type: string, imported: string] {
  if (graph.value(name)?.type === 'optional') return ['Value', 'Value'];
  if (isElementType(type)) return [`Tensor<'${type}'>`, 'Tensor'];
  if (type !== 'sequence') return type === 'map' ? ['ValueMap', 'ValueMap'] : ['Value', 'Value'];
  const item = itemType(graph.value(name));
  return [`readonly ${item}[]`, item];
}

function declare(typeName: string, ports: Record<'inputs' | 'outputs', readonly Port[]>, graph: Graph): string[] {
  const imports = new Set<string>();
  const members = Object.entries(ports).flatMap(([side, all]) => {
    const lines = [...new Map(all.map((port) => [port.name, port])).values()].flatMap((port) => {
      const [type, imported] = typeOf(port, graph);
      imports.add(imported);
      const member = `${keyOf(port.name)}${port.optional ? '?' : ''}: ${type};`;
      return port.dims && isElementType(port.type) ? [commentOf(port.dims), member] : member;
    });
    if (lines.length === 0) return `  ${side}: Record<string, never>;`;
    return [`  ${side}: {`, ...lines.map((line) => `    ${line}`), '  };'];
  });
  return [
    `// Written by "tenrec types". Use it as load<${typeName}>(url).`,
    `import type { ${[...imports].sort().join(', ')} } from 'tenrec';`,
    '',
    `export interface ${typeName} {`,
    ...members,
    '}',
  ];
}

/** As `load` gives them. A model with operators of the application's own can only be read. */
async function portsOf(
  graph: Graph,
  state: Record<string, string>,
): Promise<Record<'inputs' | 'outputs', readonly Port[]>> {
  try {
    const model = await graph.compile({ state, optimize: false, threads: 1 });
    model.dispose();
    return { inputs: model.inputs, outputs: model.outputs };
  } catch (error) {
    if (!(error instanceof TenrecError) || error.code !== 'unsupported') throw error;
    const isOptional = ({ name, type }: Value) => type === 'optional' || Object.values(state).includes(name);
    const portOf = ({ name, type, dims }: Value): Port => ({ name, type, dims });
    return {
      inputs: graph.inputs.map((input) => ({ ...portOf(input), ...(isOptional(input) && { optional: true }) })),
      outputs: graph.outputs.map(portOf),
    };
  }
}

export const types: Command = {
  name: 'types',
  operands: 'MODEL',
  summary: "Write a model's inputs and outputs as a TypeScript type",
  options: {
    name: { value: 'NAME', help: 'What to call the type (default: Signature)' },
    state: { value: 'OUTPUT=INPUT', help: 'As the option "state" of load; can be repeated' },
    ...dimOption,
  },
  examples: ['types model.onnx > model.ts', 'types vad.onnx --name Vad --state stateN=state > vad.ts'],

  async run(args, terminal) {
    const typeName = args.text('name') ?? 'Signature';
    if (!/^[A-Z][\w$]*$/.test(typeName) || /^((Any)?Tensor|Value(Map)?|Record)$/.test(typeName))
      args.refuse(`--name needs a free name for a type, with a capital first letter, and not "${typeName}"`);
    const state = Object.fromEntries(args.pairs('state', /./, 'stateN=state'));
    const { graph } = await openGraph(args, terminal);
    const { inputs, outputs } = await portsOf(graph, state);
    const results = withoutOwnState(outputs, graph.metadata).filter(({ name }) => !Object.hasOwn(state, name));
    const lines = declare(typeName, { inputs, outputs: results }, graph);
    terminal.print(lines);
    return { json: { model: shownSourceOf(args), types: `${lines.join('\n')}\n` } };
  },
};
