import { host } from '../base/host.js';
import '../bundled/for-node.js';
import './files.js';
import './workers.js';

host.isOrtForNode = true;

export * from '../ort/index.js';
export { default } from '../ort/index.js';
