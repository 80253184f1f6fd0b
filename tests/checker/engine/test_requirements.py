"""The TensorFlow release that a project declares."""

import pytest
from harness import check_files, json_report, write

from tensortune.checker.engine.declared_versions import DeclaredReleases, parse_release

OLD, NEW, ANY_2, UNKNOWN = "before 2.5", "from 2.5", "any 2", "unknown"
MANIFESTS = [
    ("requirements.txt", "numpy\ntensorflow=={}\n"),
    ("requirements.txt", "TensorFlow_GPU == {} ; python_version < '3.12'\r\n"),
    ("requirements-dev.txt", "tensorflow[and-cuda]~={}  # tensorflow==0.12\n"),
    ("requirements/base.txt", "tensorflow-cpu=={} \\\n    --hash=sha256:00\n"),
    ("requirements.in", "tensorflow=={}\n"),
    ("pyproject.toml", '[project]\ndependencies = ["tensorflow=={}"]\n'),
    ("pyproject.toml", '[project]\ndependencies = ["tensorflow (=={})"]\n'),
    ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^{}"\n'),
    ("pyproject.toml", 'tensorflow = {{ version = "~{}", optional = true }}\n'),
    ("pyproject.toml", 'tensorflow = {{ extras = ["and-cuda"], version = "{}" }}\n'),
    ("setup.py", "setup(install_requires=['tensorflow=={}', 'numpy'])\n"),
    ("setup.cfg", "[options]\ninstall_requires =\n    tensorflow=={}\n"),
    ("Pipfile", '[packages]\ntensorflow = "=={}"\n'),
    ("environment.yml", "dependencies:\n  - tensorflow-gpu={}=h0d30ee6_0\n"),
    ("environment.yaml", "dependencies:\n  - pip:\n    - tensorflow=={}\n"),
]
STATELESS_MAP = """\
import tensorflow as tf
def load(path):
    return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path)), (64, 64))
images = tf.data.Dataset.list_files("*.jpg").map(load)
"""


def era(release):
    if release.is_before(2, 5):
        return OLD
    return NEW if release.is_from(2, 5) else ANY_2 if release.is_from(2, 0) else UNKNOWN


def declared(files, folder, path="a.py"):
    write(files, folder)
    return era(DeclaredReleases(folder)(path))


@pytest.mark.parametrize(("version", "release"), [("1.15.2", OLD), ("2.16.1", NEW)])
@pytest.mark.parametrize(("name", "template"), MANIFESTS)
def test_each_kind_of_manifest(tmp_path, name, template, version, release):
    assert declared({name: template.format(version)}, tmp_path) is release


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("tensorflow>=2.16,<3", NEW),
        ("tensorflow>=1.12, <2.0", OLD),
        ("tensorflow==2.4.*", OLD),
        ("tensorflow==2.0.0rc1", OLD),
        ("tensorflow==2.10", NEW),
        ("tensorflow>=2.0", ANY_2),
        ("tensorflow", UNKNOWN),
        ("tensorflow==1.15\ntensorflow-gpu==2.16", UNKNOWN),
        ("# tensorflow==1.15", UNKNOWN),
        ("tensorflow-hub==0.12\nmesh-tensorflow==0.1\ntensorflow_probability==0.7", UNKNOWN),
        ("tensorflow==1.15\r\n".encode("utf-16"), OLD),
        ("\ufefftensorflow==1.15", OLD),
    ],
)
def test_ranges_and_near_misses(tmp_path, text, release):
    assert declared({"requirements.txt": text}, tmp_path) is release


def test_nearest_manifest_wins(tmp_path):
    files = {"requirements.txt": "tensorflow==2.16", "old/requirements.txt": "tensorflow==1.4"}
    assert declared(files, tmp_path, "old/deep/a.py") is OLD
    assert declared(files, tmp_path, "new/a.py") is NEW


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("1", OLD),
        ("2.4", OLD),
        ("2.5.0", NEW),
        (">=2.16,<3", NEW),
        ("2", ANY_2),
        ("1.x", OLD),
    ],
)
def test_versions_on_the_command_line(text, release):
    assert era(parse_release(text)) is release


def test_flag_replaces_the_declared_version(folder):
    def level(version):
        files = {"a.py": STATELESS_MAP, "requirements.txt": f"tensorflow=={version}"}
        return check_files(files, select=["TT202"]).findings[0].level

    write({"a.py": STATELESS_MAP, "requirements.txt": "tensorflow==2.16"})
    (finding,) = json_report("--select", "TT202", "--tensorflow-version", "2.3")["findings"]
    assert finding["level"] == level("2.3") != level("2.16")
