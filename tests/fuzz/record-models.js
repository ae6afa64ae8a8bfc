// Imported ahead of a suite, this saves every model that its tests build into the folder TENREC_SEEDS.
import { schema } from '../support/onnx-schema.js';
import { saveSeed } from './seeds.js';

const { encode } = schema.Model.setup();

schema.Model.encode = (model) => {
  saveSeed(process.env.TENREC_SEEDS, encode(model).finish());
  return encode(model);
};
