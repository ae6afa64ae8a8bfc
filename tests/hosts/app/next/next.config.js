import { isolationHeaders } from '../isolation.js';

const headers = Object.entries(isolationHeaders).map(([key, value]) => ({ key, value }));

export default { headers: () => [{ source: '/:path*', headers }] };
