import './for-pages.js';

export * from '../ort/index.js';
export { default } from '../ort/index.js';
