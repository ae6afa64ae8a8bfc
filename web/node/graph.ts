import '../bundled/editor-fallback.js';
import '../bundled/for-node.js';
import './files.js';
import './workers.js';

export * from '../graph/index.js';
