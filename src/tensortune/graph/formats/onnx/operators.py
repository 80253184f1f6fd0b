"""The role and the effect of each ONNX operator."""

from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.ir import Effect, Role

MICROSOFT = "com.microsoft"
STANDARD = {
    Role.SOURCE: "Constant",
    Role.ALIAS: "Identity Reshape Flatten Squeeze Unsqueeze Dropout Optional OptionalGetElement",
    Role.SHAPE: "Shape Size",
    Role.MATMUL: "MatMul Gemm MatMulInteger QLinearMatMul Einsum",
    Role.CONVOLUTION: "Conv ConvTranspose ConvInteger QLinearConv DeformConv",
    Role.COMPOUND: "LSTM GRU RNN Attention",
    Role.LOOKUP: "Gather",
    Role.BATCH_NORM: "BatchNormalization",
    Role.ADD: "Add Sub",
    Role.MULTIPLY: "Mul Div",
    Role.ACTIVATION: """Relu LeakyRelu PRelu ThresholdedRelu Elu Selu Celu Gelu Sigmoid HardSigmoid
        HardSwish Swish Mish Tanh Softplus Softsign Clip""",
    Role.ELEMENTWISE: """Abs Neg Sign Ceil Floor Round Reciprocal Sqrt Pow Exp Expm1 Log Log1p Erf
        Mod Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Min Max Sum Mean Shrink And Or
        Xor Not Equal Less LessOrEqual Greater GreaterOrEqual IsInf IsNaN Where BitShift BitwiseAnd
        BitwiseOr BitwiseXor BitwiseNot""",
    Role.REDUCTION: """ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2
        ReduceLogSum ReduceLogSumExp ReduceSumSquare ArgMax ArgMin CumSum CumProd LogCumSumExp
        Softmax LogSoftmax Hardmax MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool
        GlobalLpPool LayerNormalization InstanceNormalization GroupNormalization RMSNormalization
        LpNormalization MeanVarianceNormalization SimplifiedLayerNormalization LRN TopK
        NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss""",
    Role.PAD: "Pad",
    Role.CONCAT: "Concat ConcatFromSequence",
    Role.MOVE: """Transpose Slice Split Expand Tile Cast CastLike BitCast ConstantOfShape Range
        EyeLike OneHot Trilu GatherElements GatherND Scatter ScatterElements ScatterND
        TensorScatter Compress NonZero DepthToSpace SpaceToDepth ReverseSequence CenterCropPad
        MaxUnpool QuantizeLinear DequantizeLinear DynamicQuantizeLinear SequenceAt SequenceConstruct
        SequenceEmpty SequenceErase SequenceInsert SequenceLength SplitToSequence OptionalHasElement
        RandomNormal RandomNormalLike RandomUniform RandomUniformLike""",
    Role.BRANCH: "If",
    Role.LOOP: "Loop Scan SequenceMap",
    Role.OTHER: """Resize Upsample GridSample AffineGrid RoiAlign MaxRoiPool NonMaxSuppression
        Col2Im Unique Det DFT STFT MelWeightMatrix BlackmanWindow HammingWindow HannWindow
        ImageDecoder RotaryEmbedding RegexFullMatch StringConcat StringNormalizer StringSplit
        TfIdfVectorizer Bernoulli Multinomial SwiGLU GeGLU""",
}
MACHINE_LEARNING = {
    Role.MATMUL: "LinearClassifier LinearRegressor",
    Role.ELEMENTWISE: "Binarizer Imputer Scaler",
    Role.REDUCTION: "Normalizer",
    Role.CONCAT: "FeatureVectorizer",
    Role.MOVE: """ArrayFeatureExtractor CastMap CategoryMapper DictVectorizer LabelEncoder
        OneHotEncoder ZipMap""",
    Role.OTHER: """SVMClassifier SVMRegressor TreeEnsemble TreeEnsembleClassifier
        TreeEnsembleRegressor""",
}
FUSED = {
    Role.ALIAS: "ExpandDims",
    Role.MATMUL: """FusedMatMul TransposeMatMul FusedGemm QGemm GemmFastGelu DynamicQuantizeMatMul
        MatMulIntegerToFloat MatMulInteger16 MatMulNBits MatMulBnb4""",
    Role.CONVOLUTION: "FusedConv NhwcConv NhwcFusedConv QLinearConv",
    Role.COMPOUND: """Attention QAttention MultiHeadAttention GroupQueryAttention
        DynamicQuantizeLSTM""",
    Role.ACTIVATION: "Gelu FastGelu QuickGelu",
    Role.ELEMENTWISE: """BiasGelu BiasAdd QLinearAdd QLinearMul QLinearSigmoid QLinearLeakyRelu
        QLinearWhere""",
    Role.REDUCTION: """SkipLayerNormalization SkipSimplifiedLayerNormalization GroupNorm
        SkipGroupNorm BiasSoftmax QLinearSoftmax QLinearAveragePool QLinearGlobalAveragePool
        QLinearReduceMean NhwcMaxPool""",
    Role.CONCAT: "QLinearConcat",
    Role.MOVE: "QuantizeLinear DequantizeLinear GatherBlockQuantized GatherND Range Trilu",
    Role.OTHER: """EmbedLayerNormalization QEmbedLayerNormalization RotaryEmbedding BiasSplitGelu
        RelativePositionBias GridSample CDist Inverse MurmurHash3 Tokenizer MoE QMoE BiasDropout""",
}
ROLES = {
    (domain, op): role
    for domain, table in {"": STANDARD, "ai.onnx.ml": MACHINE_LEARNING, MICROSOFT: FUSED}.items()
    for role, ops in table.items()
    for op in ops.split()
}
RANDOM = (
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli Multinomial".split()
)
TRAINING_SWITCHES = {"Dropout": 2, "BiasDropout": 4}


def role_of(step: Step) -> Role:
    """Return an operator's role, corrected for attributes such as training mode."""
    role = ROLES.get((step.domain, step.op), Role.OTHER)
    if role is Role.LOOKUP and not _takes_rows(step):
        return Role.MOVE
    if role is Role.ALIAS and _may_drop(step):
        return Role.ELEMENTWISE
    if role is Role.BATCH_NORM and (step.setting("training_mode", 0) or any(step.outputs[1:])):
        return Role.REDUCTION
    if role is Role.MATMUL and step.op == "Einsum" and len(step.inputs) != 2:
        return Role.OTHER
    return role


def effect_of(step: Step) -> Effect:
    """Return a node's own effect, without those of its subgraphs."""
    if (step.domain, step.op) not in ROLES:
        return Effect.UNKNOWN
    return Effect.RANDOM if step.op in RANDOM or _may_drop(step) else Effect.NONE


def _takes_rows(gather: Step) -> bool:
    table = gather.input(0)
    return gather.setting("axis", 0) in (0, -len((table and table.shape) or ()))


def _may_drop(step: Step) -> bool:
    if step.op not in TRAINING_SWITCHES:
        return False
    if not step.domain and step.version < 7:
        return not step.setting("is_test", 0)
    switch = step.input(TRAINING_SWITCHES[step.op])
    return switch is not None and switch.numbers() != [False]
