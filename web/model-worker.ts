import { serveModel } from './worker/service.js';

const receive = serveModel((reply, transfer) => postMessage(reply, { transfer }));
addEventListener('message', ({ data }) => receive(data));
addEventListener('messageerror', () => {
  throw new Error('a message to it could not be read');
});
