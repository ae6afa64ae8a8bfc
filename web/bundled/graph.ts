import './editor-fallback.js';
import './for-pages.js';

export * from '../graph/index.js';
