// The operators for which onnxruntime-web's CPU build registers a kernel, by domain and by the first opset that has one.
// They are the CPU's among `get_all_opkernel_def()` in ONNX Runtime's Python package, without those that this release
// doesn't have. It has none in com.microsoft.nchwc or com.ms.internal.nhwc, and none for training.
export const peerVersion = '1.30.0';

export const peerKernels = {
  'ai.onnx': {
    1: `Affine ArgMax ArgMin Conv ConvTranspose Crop DepthToSpace DynamicSlice Flatten Gather GlobalAveragePool
      GlobalMaxPool Hardmax Identity If ImageScaler LRN LayerNormalization LogSoftmax Loop LpNormalization MatMul
      MaxPool MaxRoiPool MeanVarianceNormalization MemcpyFromHost MemcpyToHost Not ParametricSoftplus RandomNormal
      RandomNormalLike RandomUniform RandomUniformLike ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax
      ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Reshape Scale ScaledTanh Shape
      SimplifiedLayerNormalization Size Slice Softmax Softplus Softsign SpaceToDepth Squeeze ThresholdedRelu TopK
      Transpose Unsqueeze`,
    2: 'GlobalLpPool LpPool Pad Split',
    4: 'Concat',
    6: `Abs Cast Ceil Clip Elu Exp Floor HardSigmoid InstanceNormalization LeakyRelu Log Max Mean Min Neg Reciprocal
      Relu Selu Sigmoid Sqrt Sum Tanh Tile`,
    7: `Acos Add And Asin Atan AveragePool BatchNormalization Cos Div Dropout Equal GRU Gemm Greater LSTM Less Mul
      Multinomial Or PRelu Pow RNN Sin Sub Tan Upsample Xor`,
    8: 'Expand Scan',
    9: `Acosh Asinh Atanh Compress ConstantOfShape Cosh Erf EyeLike IsNaN MaxUnpool NonZero OneHot Scatter Shrink
      Sign Sinh TfIdfVectorizer Where`,
    10: `ConvInteger DequantizeLinear IsInf MatMulInteger Mod NonMaxSuppression QLinearConv QLinearMatMul
      QuantizeLinear Resize ReverseSequence RoiAlign StringNormalizer`,
    11: `BitShift ConcatFromSequence CumSum Det DynamicQuantizeLinear GatherElements GatherND Range Round
      ScatterElements ScatterND SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert
      SequenceLength SplitToSequence Unique`,
    12: 'Celu Einsum GreaterOrEqual LessOrEqual',
    14: 'Trilu',
    15: 'Optional OptionalGetElement OptionalHasElement',
    16: 'GridSample',
    17: 'BlackmanWindow DFT HammingWindow HannWindow MelWeightMatrix STFT',
    18: 'BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Col2Im',
    19: 'DeformConv',
    20: 'AffineGrid Gelu RegexFullMatch StringConcat StringSplit',
    23: 'Attention RMSNormalization RotaryEmbedding',
    24: 'TensorScatter',
    26: 'BitCast CumProd',
  },
  'ai.onnx.ml': {
    1: `ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer LabelEncoder
      LinearClassifier LinearRegressor Normalizer OneHotEncoder SVMClassifier SVMRegressor Scaler
      TreeEnsembleClassifier TreeEnsembleRegressor ZipMap`,
    5: 'TreeEnsemble',
  },
  'com.microsoft': {
    1: `Attention AttnLSTM BeamSearch BiasGelu BifurcationDetector CDist CausalConvWithState
      ConvTransposeWithDynamicPads CropAndResize DecoderMaskedMultiHeadAttention DequantizeLinear
      DynamicQuantizeLSTM DynamicQuantizeMatMul DynamicTimeWarping EmbedLayerNormalization EngramGate ExpandDims
      FastGelu FusedConv FusedGemm FusedMatMul GatedAdd GatedRMSNorm GatherBlockQuantized GatherND Gelu
      GreedySearch GridSample GroupQueryAttention Inverse LinearAttention LinearAttentionGate MRotaryEmbedding
      MatMulBnb4 MatMulFpQ4 MatMulInteger16 MatMulIntegerToFloat MatMulNBits MaxpoolWithMask MoE
      MultiHeadAttention MurmurHash3 NGramHashMapping NGramRepeatBlock NhwcMaxPool Pad QAttention
      QEmbedLayerNormalization QGemm QLinearAdd QLinearAveragePool QLinearConcat QLinearConv
      QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax QLinearWhere QMoE
      QuantizeLinear QuickGelu Range RotaryEmbedding SampleOp Sampling SkipLayerNormalization
      SkipSimplifiedLayerNormalization SparseAttention SparseToDenseMatMul Tokenizer TransposeMatMul Trilu
      UnfoldTensor Unique WhisperBeamSearch WordConvEmbedding`,
  },
};

const generation = 'It is a whole generation loop around a decoder, which transformers.js and others run themselves';

/** Those that Tenrec doesn't run, and why. */
export const leftOut = {
  'com.microsoft.BeamSearch': generation,
  'com.microsoft.GreedySearch': generation,
  'com.microsoft.Sampling': generation,
  'com.microsoft.WhisperBeamSearch': generation,
  'com.microsoft.MatMulFpQ4': 'Its kernel needs AVX-512, so onnxruntime-web refuses every run',
};
