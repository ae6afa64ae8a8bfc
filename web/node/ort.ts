import './files.js';
import './workers.js';

export * from '../ort/index.js';
export { default } from '../ort/index.js';
