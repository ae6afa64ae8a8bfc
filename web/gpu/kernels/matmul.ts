import { epilogueOf, type HasEpilogue, inputSlot, weightSlot } from './epilogue.js';
import { integerPacking, integerParts, isIntegerProduct, refuseIntegerProduct } from './integer-product.js';
import type { DeclaredNode, Sizes } from './nodes.js';
import { addProduct, denseAddressing, type Product, stridedWeights } from './product.js';
import { areFours, broadcastStrides, divideUp, isAlwaysFours, lanesIf, product } from './shapes.js';
import { type Operator, type Operators, refuseAllButFloats, type Step, windowsOf } from './step.js';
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

/** The weights as they lie, which may be with their axes swapped once more. */
const rightOf = ({ parameters }: DeclaredNode<MatMul>, dims: Sizes, isTransposed = false) =>
  asMatrices(isTransposed ? dims.toReversed() : dims, (parameters.transposeB !== 0) !== isTransposed, false);

const matricesOf = ({ batch, rows, columns, strides }: ReturnType<typeof asMatrices>) =>
  weightMatrices({
    groups: [product(batch), rows * columns],
    inputs: [rows, strides[0]],
    outputs: [columns, strides[1]],
  });

function planMatMul(step: Step<MatMul>): void {
  const { node } = step;
  const [a, b] = [step.given(inputSlot), step.given(weightSlot)];
  const packed = step.packed[weightSlot];
  const left = asMatrices(a.dims, node.parameters.transposeA !== 0, true);
  const right = rightOf(node, b.dims, packed?.isTransposed);
  const { rows: depth, columns } = right;
  const hasWideRows = b.dims.length > 1 && isAlwaysFours(b, node.parameters.transposeB ? -2 : -1);
  const hasWideDepth = b.isConstant ? areFours(depth) : isAlwaysFours(a, left.swaps ? -2 : -1);

  // Matrices that lie row after row and share their right operand are one tall matrix.
  const isTall = product(right.batch) === 1 && !left.swaps;
  const rank = isTall ? 0 : Math.max(left.batch.length, right.batch.length);
  const batch = node.outputs[0].dims.slice(0, rank);
  const stridesOf = (sizes: Sizes, size: number) =>
    isTall ? [] : broadcastStrides(sizes, rank).map((stride) => stride * size);
  const add = (parts: Pick<Product, 'weights' | 'epilogue'>, matrixSize: number, firstColumn = 0, count = columns) =>
    addProduct(step, {
      ...parts,
      matrices: product(batch),
      rows: left.rows * (isTall ? product(left.batch) : 1),
      columns: count,
      depth,
      addressing: denseAddressing({
        batch,
        leftStrides: stridesOf(left.batch, left.rows * depth),
        rightStrides: stridesOf(right.batch, matrixSize),
        strides: left.strides,
        width: columns,
        firstColumn,
      }),
      x: step.input(inputSlot, lanesIf(hasWideDepth && !left.swaps)),
      // An open batch alone is seldom more than one.
      mayChangeRows: a.declared?.slice(1, -1).includes(-1),
    });

  const lanes = lanesIf(hasWideRows);
  const matrices = matricesOf(right);
  const { width } = matrices;
  if (isIntegerProduct(node)) {
    add(integerParts(step, matrices, lanes), (divideUp(depth, 4) + 1) * width);
    return;
  }
  const epilogue = epilogueOf(step, lanes);
  const isByColumn = right.swaps && hasWideDepth;
  const w = step.input(weightSlot, lanesIf(right.swaps ? isByColumn : hasWideRows));
  if (packed?.isArranged) {
    add({ weights: stridedWeights(step.arranged(weightSlot, matrices, 4), [width, 1]), epilogue }, depth * width);
  } else if (!isByColumn || product(right.batch) > 1 || depth === 0) {
    add({ weights: stridedWeights(w, right.strides, isByColumn), epilogue }, depth * columns);
  } else {
    for (const [first, window] of windowsOf(step, w, depth))
      add({ weights: stridedWeights(window, right.strides, true), epilogue }, 0, first / depth, window.count / depth);
  }
}

const matmul: Operator<MatMul> = {
  refusal: refuseAllButFloats,
  /** Weights that lie in vectors either way stay as they are, so that a table which is tied to them needs no copy. */
  packing(node, slot) {
    const weights = node.inputs[slot];
    if (slot !== weightSlot || !weights) return undefined;
    const right = rightOf(node, weights.declared as Sizes, weights.isTransposed);
    if (!areFours(right.swaps ? right.rows : right.columns)) return matricesOf(right);
    return weights.isTransposed ? 'as-stored' : undefined;
  },
  plan: planMatMul,
};

const integerMatMul: Operator<MatMul> = {
  refusal: refuseIntegerProduct,
  packing: (node, slot) =>
    integerPacking(node, slot, matricesOf(rightOf(node, node.inputs[weightSlot]?.declared ?? [1]))),
  plan: planMatMul,
};

export const matmulOperators: Operators = { MatMul: matmul, IntegerMatMul: integerMatMul };
