"""The functions that a server calls for each request."""

from tensortune.checker.frameworks.web import web_api
from tensortune.checker.frontend.ir import Scope, Tag
from tensortune.checker.loops.memoization import is_memoized
from tensortune.checker.semantic.calls import decorations
from tensortune.checker.semantic.classes import mro
from tensortune.checker.semantic.points_to.objects import external_names
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.uses import uses

NOT_SERVICES = ("__", "main", "test")


@memoized
def is_handler(body: Body) -> bool:
    """Whether a server calls a function for each request, and does not cache its result.

    For example:

        @app.route("/predict")
        def predict(): ...
    """
    return body.scope == Scope.FUNCTION and _is_served(body) and not is_memoized(body)


def _is_served(body: Body) -> bool:
    code, packages = body.code, body.file.packages
    parameters = [term[2] for term in code.terms[: code.parameters]]
    if body.owner and body.name in web_api.HANDLER_METHODS:
        return any(base.endswith(web_api.HANDLER_BASES) for base in mro(body.owner).outside)
    if parameters == ["event", "context"]:  # A serverless function.
        return not body.callers
    if "gradio" in packages and not _takers(body).isdisjoint(web_api.GRADIO_REGISTRARS):
        return True
    if body.program.packages.isdisjoint(web_api.WEB_PACKAGES):
        return False
    if any(map(_is_route, decorations(body))):
        return True
    may_be_view = body.file.stem[-1] == "views" or not packages.isdisjoint(web_api.WEB_PACKAGES)
    if may_be_view and parameters[:1] == ["request"] and not body.callers:
        return True  # A view of Django's.
    has_registrars = any(map(body.file.group.files_mentioning, web_api.REGISTRARS))
    return has_registrars and not _takers(body).isdisjoint(web_api.REGISTRARS)


def is_entry_point(body: Body) -> bool:
    """Whether it is a function with inputs that only code outside the project calls."""
    if body.scope != Scope.FUNCTION or body.file.is_test or body.name.startswith(NOT_SERVICES):
        return False
    if body.code.parameters <= bool(body.owner) or body.callers or is_handler(body):
        return False
    return not is_memoized(body)


def is_dependency(body: Body) -> bool:
    """Whether FastAPI calls it for each request, and hands its result to the route."""
    return "fastapi" in body.program.packages and "Depends" in _takers(body)


def _takers(function: Body) -> set[str | None]:
    """Return the names of the calls that a function is handed to."""
    found = [use for use in uses(function.definition) if use.reader.tag == Tag.CALL]
    return {use.reader.callee.name for use in found if not use.is_call}


def _is_route(decoration: Value) -> bool:
    written = decoration.callee
    name = written.callee if written.tag == Tag.CALL else written
    return name.name in web_api.ROUTES and not any("mock" in n for n in external_names(name))


def is_part_of_request(read: Value) -> bool:
    """Whether an attribute belongs to the present request."""
    if read.identifier in web_api.REQUEST_FIELDS and not read.inputs[0] and is_handler(read.body):
        return True
    return any(n.startswith(web_api.REQUESTS) for n in external_names(read))
