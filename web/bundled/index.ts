import './for-pages.js';

export * from '../index.js';
