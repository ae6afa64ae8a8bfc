import './files.js';
import './workers.js';

export * from '../index.js';
