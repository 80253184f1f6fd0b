import gc
import runpy
import sys

import pytest
from hypothesis import HealthCheck, settings

from tensortune.core.process.browser.tensorflow_js import find_tensorflow_js

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _collector():
    """`tensortune check` turns the collector off for the rest of its process."""
    yield
    gc.enable()


@pytest.fixture(autouse=True, scope="module")
def _gradients():
    """A PyTorch runtime turns gradients off for its process, and some tests load one in theirs."""
    if torch := sys.modules.get("torch"):
        torch.set_grad_enabled(True)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """No test shares a cache with another, or with the user."""
    path = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("TENSORTUNE_CACHE_DIR", str(path))
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser(pytestconfig):
    from playwright.sync_api import sync_playwright

    externals = runpy.run_path(str(pytestconfig.rootpath / "tools" / "externals.py"))
    path = externals["browser"]() or pytest.fail(externals["NO_BROWSER"], pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit_html(browser, tmp_path):
    """Open a page from a file. It may log no error and ask for nothing else."""
    pages, problems = [], []

    def visit(html, **options):
        file = tmp_path / f"{len(pages)}.html"
        file.write_text(html, "ascii")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda asked: asked.url == file.as_uri() or problems.append(asked.url))
        page.goto(file.as_uri(), timeout=120_000)
        return page

    visit.problems = problems
    yield visit
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture(scope="session")
def tensorflow_js(tmp_path_factory):
    """The pinned release's script, which the product installs into a cache of its own."""
    cache = tmp_path_factory.mktemp("tfjs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TENSORTUNE_CACHE_DIR", str(cache))
        patch.chdir(cache)
        return find_tensorflow_js(cache / "model.json").scripts[0]


@pytest.fixture
def cached_tensorflow_js(tensorflow_js, monkeypatch, cache_folder):
    monkeypatch.setenv("TENSORTUNE_CACHE_DIR", str(tensorflow_js.parent))
