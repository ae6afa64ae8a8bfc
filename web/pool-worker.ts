import { type PoolInvitation, servePool } from './engine/serve-pool.js';

addEventListener('message', ({ data }: MessageEvent<PoolInvitation>) => {
  servePool(data);
  close();
});
