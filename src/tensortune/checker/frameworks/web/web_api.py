"""Tables of the ways in which web frameworks register a request handler."""

from tensortune.checker.semantic.stdlib import words

WEB_PACKAGES = words(
    "flask quart fastapi starlette sanic bottle aiohttp litestar django rest_framework"
)
ROUTES = words("route api_route get post put patch api_view")
REGISTRARS = words("add_url_rule add_api_route add_route add_get add_post Depends")
GRADIO_REGISTRARS = words("Interface ChatInterface click submit")
"""These are handed a function to call for each request."""
HANDLER_BASES = ("Resource", "View", "ViewSet", "RequestHandler")
HANDLER_METHODS = words("get post put patch do_GET do_POST")
REQUESTS = ("flask.request", "quart.request", "bottle.request")
"""Globals that stand for the present request."""
REQUEST_FIELDS = words("request path headers kwargs")
"""Of a handler object."""
