import { epilogueOf, type HasEpilogue, inputSlot, weightSlot } from './epilogue.js';
import type { DeclaredNode, Sizes } from './nodes.js';
import { addProduct, denseAddressing } from './product.js';
import { areFours, broadcastStrides, isAlwaysFours, lanesIf, product } from './shapes.js';
import { type Operator, type Operators, refuseAllButFloats } from './step.js';
import { weightMatrices } from './weights.js';

interface MatMul extends HasEpilogue {
  transposeA: number;
  transposeB: number;
}

/** An operand once it is transposed, and once a vector has become a matrix. */
function asMatrices(dims: Sizes, isTransposed: boolean, isLeft: boolean) {
  const [height, width] = (dims.length > 1 ? dims.slice(-2) : isLeft ? [1, ...dims] : [...dims, 1]) as [number, number];
  const swaps = isTransposed && dims.length > 1;
  const strides: [number, number] = swaps ? [1, width] : [width, 1];
  return { batch: dims.slice(0, -2), rows: swaps ? width : height, columns: swaps ? height : width, strides, swaps };
}

/** For constant weights whose rows aren't vectors as they lie. */
function arrangementOf({ inputs, parameters }: DeclaredNode<MatMul>) {
  const weights = inputs[weightSlot];
  if (!weights?.isConstant) return undefined;
  const { batch, rows, columns, strides, swaps } = asMatrices(
    weights.declared as Sizes,
    parameters.transposeB !== 0,
    false,
  );
  if (!swaps && areFours(columns)) return undefined;
  return weightMatrices({
    groups: [product(batch), rows * columns],
    inputs: [rows, strides[0]],
    outputs: [columns, strides[1]],
  });
}

const matmul: Operator<MatMul> = {
  refusal: refuseAllButFloats,
  packing: (node, slot) => (slot === weightSlot ? arrangementOf(node) : undefined),
  plan(step) {
    const { parameters } = step.node;
    const [a, b] = [step.given(inputSlot), step.given(weightSlot)];
    const left = asMatrices(a.dims, parameters.transposeA !== 0, true);
    const right = asMatrices(b.dims, parameters.transposeB !== 0, false);
    const depth = left.columns;
    const arrangement = step.packed[weightSlot] ? arrangementOf(step.node) : undefined;
    const hasWideRows = b.dims.length > 1 && isAlwaysFours(b, right.swaps ? -2 : -1);
    const hasWideDepth = isAlwaysFours(a, -1) || (b.isConstant && areFours(depth));

    // Matrices that lie row after row and share their right operand are one tall matrix.
    const isTall = product(right.batch) === 1 && !left.swaps;
    const rank = isTall ? 0 : Math.max(left.batch.length, right.batch.length);
    const batch = step.node.outputs[0].dims.slice(0, rank);
    const stridesOf = (sizes: Sizes, size: number) =>
      isTall ? [] : broadcastStrides(sizes, rank).map((stride) => stride * size);
    addProduct(step, {
      matrices: product(batch),
      rows: left.rows * (isTall ? product(left.batch) : 1),
      columns: right.columns,
      depth,
      addressing: denseAddressing({
        batch,
        leftStrides: stridesOf(left.batch, left.rows * depth),
        rightStrides: stridesOf(right.batch, depth * (arrangement?.width ?? right.columns)),
        strides: left.strides,
      }),
      x: step.input(inputSlot, lanesIf(hasWideDepth && !left.swaps)),
      w: arrangement
        ? step.arranged(weightSlot, arrangement, 4)
        : step.input(weightSlot, lanesIf(hasWideRows && !right.swaps)),
      strides: arrangement ? [arrangement.width, 1] : right.strides,
      epilogue: epilogueOf(step, lanesIf(hasWideRows)),
      // An open batch alone is seldom more than one.
      mayChangeRows: a.declared?.slice(1, -1).includes(-1),
    });
  },
};

export const matmulOperators: Operators = { MatMul: matmul };
