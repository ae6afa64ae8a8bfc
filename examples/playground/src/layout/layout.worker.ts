import { instance } from '@viz-js/viz';
import { serve } from '../serve.js';
import type { Vertex } from './geometry.js';
import { layOut } from './stack.js';

const viz = instance();

serve(async (vertices: Vertex[], report: (share: number) => void) => layOut(await viz, vertices, report));
