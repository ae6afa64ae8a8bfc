import { load, tensor } from 'tenrec';
import { runModel } from '../../../run-model.js';

export const dynamic = 'force-dynamic';

export default async function Page() {
  return (
    <output>
      {JSON.stringify(await runModel({ load, tensor }, 'public/model.onnx', { threads: 2, expands: true }))}
    </output>
  );
}
