/** The cases of ONNX's test data that Tenrec doesn't have to pass. Every other one must. */
export const leftOut = [
  {
    reason: 'Tenrec does inference, not training',
    names: /^test_(adagrad|adam|momentum|nesterov_momentum|gradient_of_add(_and_mul)?)(_multiple)?$/,
  },
  {
    reason: 'ImageDecoder would take image codecs into the download, and hosts have their own',
    names: /^test_image_decoder_/,
  },
  {
    reason: "the expected values come from numpy's random stream, which the specification doesn't prescribe",
    names: /^test_(bernoulli(_double|_seed)?(_expanded)?|training_dropout(_default)?(_mask)?)$/,
  },
  {
    // The specification maps x to x * (length_original - 1) / (length_resized - 1), where length_resized is "the length
    // of the resized tensor". The data has the fraction 4 * 0.6 or 4 * 0.8 there, so its corners don't align.
    reason: 'the data contradicts the specification: align_corners is given a fractional output length',
    names: /^test_resize_downsample_scales_(linear|cubic)_align_corners$/,
  },
];

export const isLeftOut = ({ name }) => leftOut.some(({ names }) => names.test(name));
