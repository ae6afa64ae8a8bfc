// Imported ahead of a suite, this saves every model of the kind TENREC_SEED_KIND that its tests build into the folder TENREC_SEEDS.
import { Builder } from 'flatbuffers';
import { schema } from '../support/onnx-schema.js';
import { saveSeed } from './seeds.js';

const { TENREC_SEEDS: folder, TENREC_SEED_KIND: kind } = process.env;

if (kind === 'flat') {
  const { finish } = Builder.prototype;
  Builder.prototype.finish = function (...parameters) {
    finish.apply(this, parameters);
    saveSeed(folder, this.asUint8Array());
  };
} else {
  const { encode } = schema.Model.setup();
  schema.Model.encode = (model) => {
    saveSeed(folder, encode(model).finish());
    return encode(model);
  };
}
