import ort = require('tenrec/ort');
export = ort;
