import { load } from 'tenrec';
import { offsetModel } from '../support/fixtures.js';

console.log(process.arch, (await load(offsetModel, { threads: 1 })).engine.build);
