'use client';

import { useEffect } from 'react';
import { load, tensor } from 'tenrec';
import { runModel } from '../../run-model.js';

export default function Page() {
  useEffect(() => {
    globalThis.run = (options) => runModel({ load, tensor }, '/model.onnx', options);
  }, []);
  return null;
}
