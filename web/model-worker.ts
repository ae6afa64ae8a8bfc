import { serveModel } from './worker/service.js';
import { servePage } from './worker/serving.js';

servePage(serveModel);
