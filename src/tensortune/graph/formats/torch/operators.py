"""The role, effect and aliasing of PyTorch's operators. `add_` is looked up as `add`."""

from dataclasses import dataclass
from enum import Enum, auto

from tensortune.graph.formats.torch.calls import Call, tensors_in
from tensortune.graph.ir import Effect, Role, Tensor

VIEWS = """alias as_strided broadcast_to chunk conj data detach diagonal dsplit expand expand_as
    hsplit imag lift_fresh mH mT matrix_H moveaxis movedim narrow numpy_T permute real
    requires_grad resolve_conj resolve_neg select slice split split_with_sizes squeeze swapaxes
    swapdims t tensor_split transpose unbind unflatten unfold unsafe_chunk unsafe_split unsqueeze
    view view_as view_as_complex view_as_real vsplit _unsafe_view _reshape_alias cpu positive
    atleast_1d atleast_2d atleast_3d as_tensor unchecked_cast _unwrap_optional"""
RESHAPES = {"reshape", "reshape_as", "flatten", "ravel", "contiguous"}
CASTS = {"to", "type_as"}
PACKS = """ListConstruct TupleConstruct DictConstruct ListUnpack TupleUnpack TupleIndex TupleSlice
    __getitem__ list dict keys values items get broadcast_tensors meshgrid"""
CHANGE_CONTAINERS = set(
    """append extend insert pop popitem remove clear reverse update setdefault _set_item Delete
    SetAttr""".split()
)
DROPOUTS = {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"}
BATCH_NORMS = """batch_norm native_batch_norm _native_batch_norm_legit cudnn_batch_norm
    _native_batch_norm_legit_no_training _native_batch_norm_legit_functional _batch_norm_no_update
    _batch_norm_impl_index"""
RECURRENT = "lstm gru rnn_tanh rnn_relu lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell"
ATTENTION = """scaled_dot_product_attention _scaled_dot_product_flash_attention
    _scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_efficient_attention
    _scaled_dot_product_cudnn_attention _scaled_dot_product_attention_math"""
FUSED_ATTENTION = "_native_multi_head_attention _transformer_encoder_layer_fwd"
CONVOLUTIONS = """conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d
    convolution _convolution _convolution_mode"""
UNSET = "empty empty_like empty_strided empty_permuted new_empty new_empty_strided"
RANDOM = """rand rand_like randn randn_like randint randint_like randperm bernoulli multinomial
    normal uniform poisson exponential geometric cauchy log_normal random"""
ACTING = """RaiseException Print warn _assert _assert_async _assert_scalar _assert_tensor_metadata
    _print sym_constrain_range sym_constrain_range_for_size _linalg_check_errors"""
PROPERTIES = """size sym_size dim numel sym_numel len shape stride sym_stride storage_offset
    sym_storage_offset dtype device layout is_floating_point is_complex is_contiguous is_cuda is_cpu
    is_nested is_sparse is_quantized is_meta element_size _shape_as_tensor __is__ __isnot__
    isinstance type"""
_ROLES = {
    Role.SOURCE: "Constant GetAttr Uninitialized",
    Role.ALIAS: " ".join([VIEWS, PACKS, *RESHAPES, *CASTS, *DROPOUTS, *CHANGE_CONTAINERS]),
    Role.SHAPE: PROPERTIES,
    Role.MATMUL: "linear matmul mm bmm mv dot vdot inner addmm baddbmm addbmm addmv einsum _int_mm",
    Role.CONVOLUTION: CONVOLUTIONS,
    Role.COMPOUND: f"{RECURRENT} {ATTENTION} {FUSED_ATTENTION} bilinear tensordot",
    Role.LOOKUP: "embedding embedding_bag _embedding_bag _embedding_bag_forward_only",
    Role.BATCH_NORM: BATCH_NORMS,
    Role.ADD: "add sub subtract rsub",
    Role.MULTIPLY: "mul multiply div divide true_divide truediv",
    Role.ACTIVATION: """relu relu6 leaky_relu prelu elu selu celu gelu silu mish sigmoid tanh
        hardtanh hardsigmoid hardswish softplus log_sigmoid hardshrink softshrink threshold""",
    Role.ELEMENTWISE: """abs absolute neg negative pos sign sgn exp exp2 expm1 log log2 log10 log1p
        logit sqrt rsqrt square pow float_power reciprocal sin cos tan asin acos atan atan2 sinh
        cosh asinh acosh atanh sinc erf erfc erfinv lgamma digamma floor ceil round trunc frac
        floor_divide floordiv remainder fmod mod clamp clip clamp_min clamp_max minimum maximum
        fmin fmax lerp addcmul addcdiv hypot xlogy logaddexp copysign nan_to_num where masked_fill
        eq ne lt le gt ge greater less greater_equal less_equal not_equal isnan isinf isfinite
        isneginf isposinf isclose logical_and logical_or logical_not logical_xor bitwise_and
        bitwise_or bitwise_not bitwise_xor bitwise_left_shift bitwise_right_shift __and__ __or__
        __xor__ __not__ __lshift__ __rshift__ and or lshift rshift sym_not sym_max sym_min sym_ite
        sym_sqrt sym_sum glu outer angle polar complex native_dropout __range_length __derive_index
        fake_quantize_per_tensor_affine fake_quantize_per_channel_affine""",
    Role.REDUCTION: """sum nansum mean nanmean prod max min amax amin aminmax argmax argmin all any
        std var std_mean var_mean norm frobenius_norm linalg_norm linalg_vector_norm logsumexp
        cumsum cumprod cummax cummin count_nonzero softmax _softmax _safe_softmax log_softmax
        _log_softmax layer_norm native_layer_norm group_norm native_group_norm instance_norm
        rms_norm _weight_norm cosine_similarity pairwise_distance equal allclose trace diff
        max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices
        max_pool3d_with_indices avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d
        adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d
        adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d mse_loss l1_loss nll_loss
        nll_loss_nd cross_entropy_loss binary_cross_entropy binary_cross_entropy_with_logits""",
    Role.PAD: """pad constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d
        replication_pad1d replication_pad2d replication_pad3d""",
    Role.CONCAT: "cat concat concatenate stack hstack vstack dstack column_stack",
    Role.MOVE: f"""{UNSET} clone copy _to_copy lift_fresh_copy zeros zeros_like ones ones_like full
        full_like new_zeros new_ones new_full arange linspace eye tensor scalar_tensor fill zero
        resize resize_as index index_select gather take take_along_dim masked_select nonzero
        nonzero_numpy argwhere scatter index_put index_copy index_fill masked_scatter slice_scatter
        select_scatter diagonal_scatter as_strided_scatter repeat tile repeat_interleave flip roll
        rot90 tril triu diag diag_embed one_hot pixel_shuffle pixel_unshuffle channel_shuffle im2col
        upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d
        view_copy permute_copy transpose_copy slice_copy select_copy expand_copy squeeze_copy
        unsqueeze_copy item _local_scalar_dense Int Float Bool IntImplicit FloatImplicit
        ScalarImplicit NumToTensor sym_int sym_float tolist format str __contains__
        _pack_padded_sequence _pad_packed_sequence pad_sequence is_grad_enabled is_autocast_enabled
        is_scripting""",
    Role.BRANCH: "If cond",
    Role.LOOP: "Loop while_loop map_impl scan associative_scan",
    Role.OTHER: f"""{RANDOM} {ACTING} sort argsort topk kthvalue median mode unique_dim _unique2
        unique_consecutive searchsorted bucketize bincount histc isin scatter_add scatter_reduce
        index_add col2im cdist cross linalg_cross upsample_linear1d upsample_bilinear2d
        upsample_bicubic2d upsample_trilinear3d _upsample_bilinear2d_aa _upsample_bicubic2d_aa
        __interpolate grid_sampler grid_sampler_2d affine_grid_generator stft istft fft_fft fft_ifft
        fft_rfft fft_irfft fft_fft2 fft_ifft2 fft_rfft2 fft_irfft2 fft_fftn fft_ifftn fft_rfftn
        fft_irfftn linalg_inv linalg_solve linalg_det linalg_cholesky linalg_svd linalg_qr
        linalg_eigh quantize_per_tensor quantize_per_channel dequantize""",
}
ROLES = {name: role for role, names in _ROLES.items() for name in names.split()}
NAMESPACES = {"aten", "prim", "higher_order", "operator", "math", "torch"}
AUGMENTED = {f"__i{name}__": f"__{name}__" for name in "and or xor lshift rshift".split()}
RESHAPES_IN_PLACE = {*VIEWS.split(), "resize", "resize_as"} - {"detach", "requires_grad"}
_PACKS, _RANDOM, _ACTING, _UNSET = (set(each.split()) for each in (PACKS, RANDOM, ACTING, UNSET))


class Sharing(Enum):
    """The memory that a call's results may share with its inputs."""

    NONE = auto()
    FIRST = auto()
    """That of its first input, or of the one that it changes."""
    ITEMS = auto()
    """It puts items into a list, a tuple or a dictionary, or takes them out."""
    ANY = auto()


@dataclass(frozen=True, slots=True)
class Behaviour:
    """What one call does, given its arguments."""

    role: Role
    effect: Effect = Effect.NONE
    """Apart from what it changes."""
    sharing: Sharing = Sharing.NONE
    changes: tuple[Tensor, ...] = ()
    is_unset: bool = False
    """Its result holds whatever was in the memory."""


def pure_name(op: str) -> str:
    """Return the name in the table, or nothing for an operator of another library."""
    namespace, _, name = op.partition("::")
    name = AUGMENTED.get(name, name if name.endswith("__") else name.removesuffix("_"))
    return name if namespace in NAMESPACES else ""


def is_in_place(op: str) -> bool:
    return op.startswith("aten::") and op != f"aten::{pure_name(op)}"


def behaviour(call: Call, is_container: bool) -> Behaviour:
    """Classify a call.

    `is_container` is about its first input, as lists share operators with tensors.
    """
    name, arguments = pure_name(call.op), call.arguments
    role = ROLES.get(name)
    changes = tuple(tensors_in(arguments.get("out")))
    if is_in_place(call.op) and name not in ("detach", "requires_grad"):
        changes = call.inputs[:1]
    if name in CHANGE_CONTAINERS or (is_container and (changes or name == "sort")):
        return Behaviour(Role.ALIAS, sharing=Sharing.ITEMS, changes=call.inputs[:1])
    if role is None:
        return Behaviour(Role.OTHER, Effect.UNKNOWN, Sharing.ANY, changes)
    if name in _PACKS or (is_container and name in ("add", "mul", "copy", "slice")):
        return Behaviour(Role.ALIAS, sharing=Sharing.ITEMS)
    if name == "GetAttr" and call.inputs:  # The module changes this attribute.
        return Behaviour(Role.ALIAS, Effect.READS, Sharing.ITEMS)

    # These return their input when they have nothing to do.
    may_alias = role is Role.ALIAS or name == "einsum"
    effect = Effect.ACTS if name in _ACTING else Effect.NONE
    if name in _RANDOM or _drops(name, call):
        role, effect = Role.ELEMENTWISE if role is Role.ALIAS else role, Effect.RANDOM
    elif name in DROPOUTS:
        changes = ()
    elif name in _ACTING:
        role = Role.SHAPE if name == "_assert_tensor_metadata" else Role.MOVE
    elif (name in RESHAPES and call.copies) or (name in CASTS and _converts(call)):
        role = Role.MOVE
    elif name == "index_select" and arguments.get("dim") == 0:
        role = Role.LOOKUP
    elif arguments.get("training", arguments.get("use_input_stats", False)) is not False:
        statistics = arguments.get("running_mean"), arguments.get("running_var")
        changes = () if name.endswith("functional") else tuple(tensors_in(statistics))
        return Behaviour(Role.REDUCTION, changes=changes)
    sharing = Sharing.FIRST if may_alias or changes else Sharing.NONE
    return Behaviour(role, effect, Sharing.ANY if call.bodies else sharing, changes, name in _UNSET)


def _drops(name: str, call: Call) -> bool:
    """Whether a call may apply dropout. A rate or a mode that is unknown may be any."""
    rate = "p" if name in DROPOUTS or name == "native_dropout" else "dropout"
    rate_given = call.arguments.get(rate, call.arguments.get("dropout_p", 0))
    return rate_given != 0 and call.arguments.get("train") is not False


def _converts(call: Call) -> bool:
    dtypes = {tensor.dtype for tensor in (*call.inputs[:1], *call.outputs)}
    is_forced = call.arguments.get("copy", False) is not False
    return len(dtypes) > 1 or None in dtypes or is_forced or call.copies
