import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  build: { outDir: '../../build/playground', emptyOutDir: true, license: { fileName: 'licenses.md' } },
  // The workers use the Graph API themselves, so nothing is gained by `load` importing it late.
  worker: { format: 'es', rolldownOptions: { checks: { ineffectiveDynamicImport: false } } },
  // With these a model gets threads.
  preview: { headers: { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' } },
});
