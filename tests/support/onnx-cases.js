import { findOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { findCases } from './case-finder.js';

/** The cases of ONNX's test data. Where they can't be fetched, skips the test `t` instead. */
export function onnxCases(t) {
  const { folder, skip } = findOnnxTestData();
  return skip ? t.skip(skip) : findCases(folder);
}
