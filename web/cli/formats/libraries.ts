// Other people's decoders. The build bundles them into this file, which is imported only when one is needed.
export { default as resample } from '@audio/resample-polyphase';
export { default as jpegBinary } from '@jsquash/jpeg/codec/dec/mozjpeg_dec.wasm';
export { default as decodeJpeg, init as startJpeg } from '@jsquash/jpeg/decode.js';
export { orientation } from 'exifr';
export { unzipSync } from 'fflate';
export { imageMeta } from 'image-meta';
export { PNG } from 'pngjs';
export { WaveFile } from 'wavefile';
