"""Tell the analysis which functions a web server calls for each request."""

from tensortune.checker.frameworks.web.handlers import is_handler, is_part_of_request
from tensortune.checker.semantic.framework import Framework

FRAMEWORK = Framework(
    is_request_handler=lambda body: is_handler(body) or None,
    is_request_data=lambda read: is_part_of_request(read) or None,
)
