import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  build: { outDir: '../../build/playground', emptyOutDir: true, license: { fileName: 'licenses.md' } },
  worker: { format: 'es' },
  // With these a model gets threads.
  preview: { headers: { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' } },
});
