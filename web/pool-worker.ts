import { type PoolInvitation, servePool } from './serve-pool.js';

addEventListener('message', ({ data }: MessageEvent<PoolInvitation>) => {
  servePool(data);
  close();
});
