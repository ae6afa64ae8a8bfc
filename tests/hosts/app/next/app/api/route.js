import { load, tensor } from 'tenrec';
import { runModel } from '../../../run-model.js';

export async function GET() {
  return Response.json(await runModel({ load, tensor }, 'public/model.onnx', { threads: 2, expands: true }));
}
