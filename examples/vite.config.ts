import { defineConfig } from 'vite';

const pages = [
  '.',
  'face-tracking',
  'image-classification',
  'semantic-search',
  'speech-recognition',
  'text-generation',
  'video-segmentation',
  'voice-detection',
];

export default defineConfig({
  server: {
    // These let a model use several threads. Without them it runs on one.
    headers: { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' },
  },
  build: { rolldownOptions: { input: pages.map((page) => `${page}/index.html`) } },
  worker: { format: 'es' },
});
