"""The table of TensorFlow's operators: their families, roles and effects."""

import re
from functools import cache

from tensortune.graph.formats.tf.schemas import definition
from tensortune.graph.ir import Effect, Role

VARIABLES = ("VarHandleOp", "Variable", "VariableV2")
TABLES = ("HashTable", "HashTableV2", "MutableHashTable", "MutableHashTableV2")
FRAME_OPS = ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond")
"""TensorFlow 1 spells branches and loops with these."""
PASSING = """Identity RefIdentity StopGradient PreventGradient ReadVariableOp PlaceholderWithDefault
    Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond GuaranteeConst"""
GATHERS = "Gather GatherV2 ResourceGather"
SPARSE_SEGMENTS = " ".join(
    f"SparseSegment{kind}{count}"
    for kind in ("Sum", "Mean", "SqrtN")
    for count in ("", "WithNumSegments")
)
MATMULS = "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul"
DEPTHWISE = "DepthwiseConv2dNative FusedDepthwiseConv2dNative _FusedDepthwiseConv2dNative"
CONVOLUTIONS = f"Conv2D Conv3D _FusedConv2D _FusedConv3D {DEPTHWISE}"
TRANSPOSED = "Conv2DBackpropInput Conv3DBackpropInputV2"
BATCH_NORMS = "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx"

# The element-wise operators, by how their inputs relate to the result. `optimize` rewrites graphs
# on the strength of these traits, so a test holds each group to TensorFlow.
SUMS, PRODUCTS = "Add AddV2 Sub", "Mul Div RealDiv"
ACTIVATIONS = "Relu Relu6 Elu Selu LeakyRelu Sigmoid Tanh Softplus Softsign"
UNARY = """Abs Neg Sign Exp Expm1 Log Log1p Sqrt Rsqrt Square Reciprocal Inv Erf Erfc Erfinv Floor
    Ceil Round Rint Sin Cos Tan Sinh Cosh Asin Acos Atan Asinh Acosh Atanh Lgamma Digamma IsNan
    IsInf IsFinite LogicalNot Invert Real Imag Conj ComplexAbs Angle Bucketize
    FakeQuantWithMinMaxArgs"""
WITH_LIMITS = "ClipByValue FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel"
"""The result has the first input's shape. The others are limits, and do not broadcast freely."""
COMPARISONS = "Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr"
BINARY = f"""Maximum Minimum Pow SquaredDifference FloorDiv FloorMod Mod TruncateDiv TruncateMod
    DivNoNan MulNoNan Atan2 Xlogy Xlog1py Xdivy BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift
    Complex SelectV2 {COMPARISONS}"""
CONVERSIONS = """AsString StringToNumber StringToHashBucket StringToHashBucketFast
    StringToHashBucketStrong StringLower StringUpper StringStrip StringLength StaticRegexReplace"""
POINTWISE = f"{UNARY} {ACTIVATIONS} {CONVERSIONS}"
"""They take one tensor, and map each of its elements alone."""
BROADCASTING = f"{SUMS} {PRODUCTS} {BINARY}"
"""They broadcast all their inputs against each other."""


REDUCTIONS = "Sum Mean Prod Max Min All Any EuclideanNorm"
POOLS = "MaxPool AvgPool MaxPool3D AvgPool3D"
SCANS = "Softmax LogSoftmax Cumsum Cumprod LRN"
SEGMENTS = "SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd"
UNSORTED_SEGMENTS = "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd"
PADS = "Pad PadV2 MirrorPad"
RESIZES = "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea"
RANDOM_FILLS = """RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal
    StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomNormal StatelessRandomNormalV2"""
REARRANGING = """Cast ZerosLike OnesLike Reverse ReverseV2 ReverseSequence Roll MatrixBandPart
    Snapshot CheckNumerics TensorScatterUpdate InvertPermutation Select"""

_NAMES = {
    Role.SOURCE: " ".join(["Const Placeholder PlaceholderV2", *VARIABLES, *TABLES]),
    Role.ALIAS: f"""{PASSING} IdentityN NoOp Reshape Squeeze ExpandDims EnsureShape Bitcast Switch
        RefSwitch _SwitchN Merge RefMerge ControlTrigger""",
    Role.SHAPE: "Shape ShapeN Size Rank VariableShape",
    Role.MATMUL: f"{MATMULS} Einsum",
    Role.CONVOLUTION: f"{CONVOLUTIONS} {TRANSPOSED}",
    Role.LOOKUP: GATHERS,
    Role.BATCH_NORM: BATCH_NORMS,
    Role.ADD: f"{SUMS} BiasAdd BiasAddV1",
    Role.MULTIPLY: PRODUCTS,
    Role.ACTIVATION: f"{ACTIVATIONS} Prelu",
    Role.ELEMENTWISE: f"{UNARY} {WITH_LIMITS} {BINARY} AddN",
    Role.REDUCTION: f"""{REDUCTIONS} {POOLS} {SCANS} {SEGMENTS} {UNSORTED_SEGMENTS}
        {SPARSE_SEGMENTS} ArgMax ArgMin TopKV2 L2Loss""",
    Role.PAD: PADS,
    Role.CONCAT: "Concat ConcatV2 Pack",
    Role.MOVE: f"""{CONVERSIONS} {REARRANGING} {RANDOM_FILLS} Transpose StridedSlice Slice Split
        SplitV Unpack Tile Fill Range BroadcastTo BroadcastArgs OneHot GatherNd ScatterNd Where
        Unique SpaceToBatchND BatchToSpaceND SpaceToDepth DepthToSpace ResizeNearestNeighbor
        SparseReshape SparseToDense SparseFillEmptyRows ParseExample ParseExampleV2 Assert Assign
        AssignVariableOp LookupTableFind LookupTableFindV2 DynamicPartition DynamicStitch
        ParallelDynamicStitch EmptyTensorList TensorListReserve TensorListFromTensor
        TensorListGetItem TensorListSetItem TensorListPushBack TensorListStack TensorListLength
        TensorArrayV3 TensorArrayReadV3 TensorArrayWriteV3 TensorArrayScatterV3 TensorArrayGatherV3
        TensorArraySizeV3""",
    Role.BRANCH: "If StatelessIf Case StatelessCase",
    Role.LOOP: "While StatelessWhile",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}

STATEFUL = {
    Effect.READS: r"ReadVariableOp|ResourceGather(Nd)?|VariableShape|VarIsInitializedOp"
    r"|IsVariableInitialized|LookupTable(Find|Size|Export)(V2)?|TensorArray(Read|Gather|Size)V\d",
    Effect.RANDOM: r"Random(?!\w*(Queue|Dataset))\w+|\w*TruncatedNormal|Multinomial",
    Effect.ACTS: r"Assert|Print(V2)?|CheckNumerics(V2)?|Save(V2|Slices)?|MergeV2Checkpoints",
    Effect.WRITES: r"Assign\w*|(Resource)?(Sparse)?Apply\w+|(Resource)?Scatter\w+|RngReadAndSkip"
    r"|(Resource)?StridedSliceAssign|LookupTable(Insert|Import|Remove)(V2)?|InitializeTable\w*"
    r"|TensorArray(Write|Scatter)?V\d",
}
"""Patterns, for the operators that TensorFlow calls stateful. The others are unknown."""
OPAQUE = re.compile(r"PyFuncStateless|XlaCallModule|BatchFunction|TPUPartitionedCall|Inplace\w+")
"""Not stateful by their definitions, but they run other code or write to their input."""


@cache
def effect_of(op: str) -> Effect:
    known = definition(op)
    if known is None or OPAQUE.fullmatch(op):
        return Effect.UNKNOWN
    if not known.is_stateful:
        return Effect.NONE
    found = (effect for effect, pattern in STATEFUL.items() if re.fullmatch(pattern, op))
    is_idle = ROLES.get(op) in (Role.SOURCE, Role.ALIAS, Role.BRANCH, Role.LOOP)
    return next(found, Effect.NONE if is_idle else Effect.UNKNOWN)
