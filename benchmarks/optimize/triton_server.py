"""Serve the optimised Wide & Deep and MiniLM from a real Triton server, on 127.0.0.1.

The server in nvidia-pytriton has only the Python backend, so `triton_model.py` stands in for the
onnxruntime one, and the rest of each written configuration is kept. Exits with 1 if outputs differ
from the originals', or if no requests were merged.
"""

import argparse
import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import tritonclient.grpc as triton

HERE = Path(__file__).parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REQUESTS, CLIENTS, LARGEST_ERROR = 64, 8, 1e-4
ADDRESS, SECONDS_TO_START = "127.0.0.1:8001", 180


def install_server(folder: Path) -> None:
    """With NumPy 2, the backend returns empty tensors."""
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = ["nvidia-pytriton==0.7.0", "numpy<2", "onnxruntime"]
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *packages], check=True)


def optimize(model: object, folder: Path, *flags: str) -> dict:
    command = [
        sys.executable,
        "-m",
        "tensortune",
        "optimize",
        str(model),
        "-o",
        str(folder),
        *flags,
    ]
    command += "--triton --target onnx --threads 1 --format json".split()
    served = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)[
        "triton"
    ]
    home = folder / "triton" / served["name"]
    config = home / "config.pbtxt"
    config.write_text(config.read_text().replace('backend: "onnxruntime"', 'backend: "python"'))
    shutil.copyfile(HERE / "triton_model.py", home / "1" / "model.py")
    return served


@contextmanager
def started(served: dict, environment: Path, folder: Path):
    """Run the command that the report prints."""
    home = next(environment.glob("lib/*/site-packages/pytriton/tritonserver"))
    backends = shutil.copytree(home / "backends", folder / "backends", dirs_exist_ok=True)
    stubs = home / "python_backend_stubs" / "{}.{}".format(*sys.version_info)
    shutil.copy(stubs / "triton_python_backend_stub", backends / "python")
    libraries = [
        home / "lib",
        home.parents[1] / "nvidia_pytriton.libs",
        Path(sys.base_prefix, "lib"),
    ]
    variables = {
        "PATH": os.pathsep.join([str(environment / "bin"), str(home / "bin"), os.environ["PATH"]]),
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
    }
    command = [
        *shlex.split(served["command"]),
        f"--backend-directory={backends}",
        "--log-info=false",
    ]
    with subprocess.Popen(command, env=os.environ | variables) as server:
        try:
            with triton.InferenceServerClient(ADDRESS) as client:
                wait_for(client, served["name"], server)
                yield client
        finally:
            server.terminate()


def wait_for(client, name: str, server: subprocess.Popen) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        time.sleep(1)
        with suppress(triton.InferenceServerException):
            if server.poll() is None and client.is_model_ready(name):
                return
    sys.exit("The server did not start.")


def check(served: dict, cases: list[tuple[dict, dict]], environment: Path, folder: Path) -> bool:
    def error(case: tuple[dict, dict]) -> float:
        arrays, expected = case
        inputs = [
            triton.InferInput(
                name, a.shape, triton.np_to_triton_dtype(a.dtype)
            ).set_data_from_numpy(a)
            for name, a in arrays.items()
        ]
        answer = client.infer(served["name"], inputs)
        assert all(answer.as_numpy(name).shape == own.shape for name, own in expected.items())
        return max(
            np.abs(answer.as_numpy(name) - own).max() / np.abs(own).max()
            for name, own in expected.items()
        )

    with started(served, environment, folder) as client, ThreadPoolExecutor(CLIENTS) as pool:
        largest = max(pool.map(error, cases))
        runs = client.get_inference_statistics(served["name"]).model_stats[0].execution_count
        printed = [environment / "bin" / "python", "-c", served["client"]]
        subprocess.run(printed, check=True, stdout=subprocess.DEVNULL)
    print(f"{served['name']}: {len(cases)} requests in {runs} runs, error {largest:.0e} (relative)")
    return largest <= LARGEST_ERROR and (runs < len(cases)) == bool(served["max_batch_size"])


def recommender(folder: Path) -> tuple[dict, list]:
    model = runpy.run_path(str(HERE.parent / "models" / "wide_deep.py"))
    model["export_keras"](str(stock := folder / "wide_deep"))
    original = model["tf"].saved_model.load(stock)
    cases = []
    for seed in range(REQUESTS):
        arrays = model["request"](items := 1 + seed, seed)
        repeated = {name: array[np.arange(items) % len(array)] for name, array in arrays.items()}
        outputs = original.signatures["serving_default"](**repeated)
        cases.append((arrays, {name: each.numpy() for name, each in outputs.items()}))
    return optimize(stock, folder / "ranker", "--per-request", "req_*", "--batch-size", "64"), cases


def encoder(folder: Path) -> tuple[dict, list]:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, original = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)
    cases = []
    for number in range(REQUESTS):
        text = f"Request {number} asks for " + "one more word " * (number % 9)
        tensors = tokenizer([text], padding="max_length", max_length=64, return_tensors="pt")
        outputs = {name: each.detach().numpy() for name, each in original(**tensors).items()}
        cases.append(({name: each.numpy() for name, each in tensors.items()}, outputs))
    served = optimize(
        f"hf:{MINILM}", folder / "encoder", "--objective", "throughput", "--batch-size", "8"
    )
    return served, cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="for the server; made if new (400 MB)")
    install_server(environment := parser.parse_args().environment.absolute())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = [check(*make(folder), environment, folder) for make in (encoder, recommender)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
