import { isolationHeaders } from './isolation.js';

export default {
  server: { headers: isolationHeaders },
  build: { rollupOptions: { input: ['index.html', 'entries.html'] } },
};
