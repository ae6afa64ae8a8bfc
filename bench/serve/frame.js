// @ts-check
// What a frame of frames.js offers to the page.
import { holdContest } from '../contest.js';

Object.assign(window, { holdContest });
