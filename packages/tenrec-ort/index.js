module.exports = require('tenrec/ort');
