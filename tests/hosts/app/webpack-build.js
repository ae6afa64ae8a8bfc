import { resolve } from 'node:path';
import webpack from 'webpack';

const entry = { main: './main.js', entries: './entries.js' };

webpack(
  { mode: 'production', entry, output: { path: resolve('webpack'), publicPath: '/' }, performance: false },
  (error, stats) => {
    if (error || stats.hasErrors() || stats.hasWarnings()) throw error ?? new Error(stats.toString('errors-warnings'));
  },
);
