// @ts-check
// Graphs to build through the Graph API. No two nodes are alike and all are needed, so that optimising leaves as many.

/** @typedef {import('tenrec/graph').Value} Value */
/** @typedef {(graph: import('tenrec/graph').Graph, x: Value, size: number) => Value} Form */

/** @type {Record<string, Form>} */
export const graphs = {
  'Graph API: nodes in a chain'(graph, x, size) {
    let last = x;
    for (let index = 0; index < size; index++) [last] = graph.add(index % 2 ? 'Sin' : 'Cos', [last]).outputs;
    return last;
  },
  'Graph API: nodes that read one value'(graph, x, size) {
    const results = Array.from(
      { length: size },
      (_, index) => graph.add('Elu', [x], { alpha: index + 0.5 }).outputs[0],
    );
    return graph.add('Concat', results, { axis: 0 }).outputs[0];
  },
};
