import { TenrecError } from 'tenrec';
import { Graph, type Value } from 'tenrec/graph';
import type { Command } from '../command.js';
import { bitsOf, countElements, isElementType } from '../element-types.js';
import { type FailureReport, reportOf } from '../failure.js';
import { dimOption, openGraph, shownSourceOf } from '../opening.js';
import { counted, formatBytes, formatCount, formatShape } from '../terminal/quantities.js';
import { bold, cyan, dim, green, type Line, red, section, table, widthOf } from '../terminal/text.js';

const longestProperty = 60;

const fullName = ({ domain, op }: { domain: string; op: string }) => (domain ? `${domain}.${op}` : op);

/** Counts the nodes and weights of a graph and its subgraphs. */
function takeCensus(main: Graph) {
  const operators = new Map<string, { domain: string; op: string; count: number }>();
  const weights = new Map<string, { type: string; tensors: number; elements: number; bytes: number }>();

  function countWeight(value: Value): void {
    const { type, dims } = value;
    if (!isElementType(type)) return;
    const sum = weights.get(type) ?? { type, tensors: 0, elements: 0, bytes: 0 };
    const elements = countElements((dims ?? []) as number[]);
    sum.tensors++;
    sum.elements += elements;
    if (type !== 'string') sum.bytes += Math.ceil((elements * bitsOf(type)) / 8);
    else sum.bytes += Buffer.byteLength((value.data?.data ?? []).join(''));
    weights.set(type, sum);
  }

  const graphs = [main];
  for (const graph of graphs) {
    graph.constants.forEach(countWeight);
    for (const node of graph.nodes) {
      const { domain, op } = node;
      const name = fullName({ domain, op });
      operators.set(name, { domain, op, count: 1 + (operators.get(name)?.count ?? 0) });
      // Reading a Constant's attribute would copy its tensor.
      if (name === 'Constant') countWeight(node.outputs[0]);
      else for (const [, attribute] of node.attributes) if (attribute instanceof Graph) graphs.push(attribute);
    }
  }
  return {
    nodes: [...operators.values()].reduce((sum, { count }) => sum + count, 0),
    operators: [...operators.values()].sort((a, b) => b.count - a.count || a.op.localeCompare(b.op, 'en')),
    weights: [...weights.values()].sort((a, b) => b.bytes - a.bytes),
  };
}

/** Only loading shows an attribute or a type that a known operator lacks. */
async function tryLoading(graph: Graph): Promise<FailureReport | undefined> {
  try {
    (await graph.compile({ threads: 1 })).dispose();
    return undefined;
  } catch (error) {
    if (!(error instanceof TenrecError)) throw error;
    return reportOf(error);
  }
}

async function examine(graph: Graph, model: string, bytes: number) {
  const infoOf = ({ name, type, dims }: Value) => ({ name, type, dims });
  const unsupported = graph
    .unsupportedOperators()
    .map((each) => ({ ...each, nodes: each.nodes.map(({ name }) => name) }));
  const problem = await tryLoading(graph);
  return {
    model,
    bytes,
    metadata: graph.metadata,
    inputs: graph.inputs.map(infoOf),
    outputs: graph.outputs.map(infoOf),
    ...takeCensus(graph),
    unsupported,
    loads: problem === undefined,
    problem,
  };
}

type Findings = Awaited<ReturnType<typeof examine>>;

/** Shapes go on lines of their own where the rows would wrap. */
function valueLines(values: Findings['inputs'], width: number): Line[] {
  const rows = table(values.map(({ name, type, dims }) => [name, cyan(type), formatShape(dims)]));
  if (rows.every((row) => widthOf(row) <= width)) return rows;
  return values.flatMap(({ name, type, dims }) => [`  ${name}`, ['    ', cyan(type), `  ${formatShape(dims)}`]]);
}

/** Counts and names in as many columns as fit, to be read downwards. */
function operatorColumns({ operators, unsupported }: Findings, width: number): Line[] {
  const lacked = new Set(unsupported.map(fullName));
  const cells = operators.map((operator): Line[] => {
    const name = fullName(operator);
    return [dim(formatCount(operator.count)), lacked.has(name) ? red(name) : name];
  });
  const widest = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0);
  const columns = Math.max(1, Math.min(4, Math.floor(width / (widest + 7)), Math.ceil(cells.length / 6)));
  const height = Math.ceil(cells.length / columns);
  const rows = Array.from({ length: height }, (_, row) => cells.filter((_, index) => index % height === row).flat());
  return table(rows, 'rl'.repeat(columns));
}

function verdictLines({ unsupported, problem }: Findings): Line[] {
  if (!problem) return ['', [green('✓'), ' Tenrec supports this model.']];
  if (unsupported.length === 0) return ['', [red('✗'), ` Tenrec can't load this model: ${problem.message}`]];
  const rows = unsupported.map(({ nodes, version, ...operator }) => [
    red(fullName(operator)),
    `opset ${version}`,
    dim(`in "${nodes[0]}"${nodes.length > 1 ? ` and ${counted(nodes.length - 1, 'other node')}` : ''}`),
  ]);
  const summary = ` Tenrec lacks ${counted(unsupported.length, 'operator')} of this model.`;
  return [...section('Unsupported', table(rows)), '', [red('✗'), summary]];
}

function linesOf(findings: Findings, width: number): Line[] {
  const { model, bytes, metadata, inputs, outputs, nodes, weights } = findings;
  const opsets = Object.entries(metadata.opsets).map(([domain, version]) => `${domain || 'opset'} ${version}`);
  const producer = `${metadata.producerName} ${metadata.producerVersion}`.trim();
  const facts = [
    formatBytes(bytes),
    `IR ${metadata.irVersion}`,
    ...opsets,
    ...(producer ? [`made by ${producer}`] : []),
  ];
  const weightRows = weights.map(({ type, tensors, elements, bytes }) => [
    cyan(type),
    formatBytes(bytes),
    dim(`${counted(elements, 'element')} in ${counted(tensors, 'tensor')}`),
  ]);
  const properties = [['description', metadata.description], ...Object.entries(metadata.properties)]
    .map(([key = '', text = '']) => [key, text.replace(/\s+/g, ' ').trim()] as const)
    .filter(([, text]) => text !== '')
    .map(([key, text]) => [key, dim(text.length > longestProperty ? `${text.slice(0, longestProperty)}…` : text)]);
  return [
    bold(model),
    dim(facts.join(' · ')),
    ...section('Inputs', valueLines(inputs, width)),
    ...section('Outputs', valueLines(outputs, width)),
    ...section([bold('Operators'), dim(` of ${counted(nodes, 'node')}`)], operatorColumns(findings, width)),
    ...section('Weights', table(weightRows, 'lr')),
    ...section('Metadata', table(properties)),
    ...verdictLines(findings),
  ];
}

export const inspect: Command = {
  name: 'inspect',
  operands: 'MODEL',
  summary: 'Show what is in a model, and whether Tenrec supports it',
  options: { ...dimOption, dot: { help: "Print the graph in Graphviz's language instead" } },
  examples: ['inspect model.onnx --dim batch=1', 'inspect model.onnx --dot | dot -Tsvg > model.svg'],

  async run(args, terminal) {
    const { graph, bytes } = await openGraph(args, terminal);
    if (args.has('dot')) {
      const dot = graph.toDot();
      terminal.print(dot.trimEnd().split('\n'));
      return { json: { model: shownSourceOf(args), dot } };
    }
    const findings = await examine(graph, shownSourceOf(args), bytes);
    terminal.print(linesOf(findings, terminal.width));
    return { json: findings, verdict: findings.problem?.code };
  },
};
