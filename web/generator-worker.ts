import { serveGenerator } from './generate/service.js';
import { servePage } from './worker/serving.js';

servePage(serveGenerator);
