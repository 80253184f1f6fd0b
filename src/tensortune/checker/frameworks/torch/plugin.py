"""Describe PyTorch to the analysis."""

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.torch_compile import TORCH_COMPILE
from tensortune.checker.semantic.framework import Framework, ModelClass
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import Allocation
from tensortune.checker.semantic.program import Arguments, PointsToSet, Value
from tensortune.checker.semantic.stdlib import words


def _method_result(
    call: Value, kind: Kind, method: str, receiver: Value, arguments: Arguments
) -> PointsToSet | None:
    if kind is Kind.TORCH_TENSOR:
        result = torch_api.TENSOR_METHOD_RESULTS.get(method, Kind.TORCH_TENSOR)
        return (Allocation(result, call, method),)
    is_module = kind in (Kind.TORCH_MODULE, Kind.KERAS_LAYER)
    return receiver.points_to if is_module and method in torch_api.RETURN_THE_MODULE else None


FRAMEWORK = Framework(
    reserved_packages=words("torch"),
    transforms=(TORCH_COMPILE,),
    model_classes=(ModelClass(torch_api.is_module_base, "forward"),),
    result_kind=torch_api.result_kind,
    method_result=_method_result,
    element_kinds={Kind.TORCH_TENSOR: Kind.TORCH_TENSOR},
    call_kinds={Kind.TORCH_MODULE: Kind.TORCH_TENSOR},
    wrappers=torch_api.WRAPPERS,
    plain_decorators=words("torch.no_grad torch.inference_mode"),
    same_elements=words("torch.nn.ModuleList"),
    chaining_methods=torch_api.RETURN_THE_MODULE,
    method_names=words(
        "forward backward train to cuda cpu view size half float double detach parameters "
        "state_dict load_state_dict zero_grad"
    ),
)
