"""The descriptor of a runtime: all that the driver of `optimize` knows about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variant:
    """A way to run a model that its file cannot hold, such as on fewer threads or on a GPU."""

    name: str
    line: str
    """The Python that turns it on, for the report."""
    values: Mapping[str, object] = field(default_factory=dict)
    """The loader finds them in `Artifact.settings`."""
    threads: int | None = None
    builds: bool = False
    """Whether its runs may take minutes to compile."""
    compiles_each_shape: bool = False


@dataclass(frozen=True)
class GpuSupport:
    engine: str
    """One of `cuda.ENGINES`."""
    variants: tuple[Variant, ...]
    """Those with the value `fp16` are tried only under `--precision fp16`."""
    has_tensorrt: bool = False
    looks_up_zeros: bool = False
    """Whether an index out of range gives zeros there, where the CPU raises an error."""


@dataclass(frozen=True)
class RuntimeSpec:
    name: str
    """As in `--target` and in reports."""
    formats: tuple[str, ...]
    """The keys of `formats.FORMATS` that it loads. Several runtimes may take one format."""
    packages: tuple[str, ...]
    """What must be installed, by the names that are imported."""
    loader: str
    """The module whose `load` is called in the child process."""
    is_target: bool = True
    """Whether a result can be written for it. Otherwise it only runs originals."""
    in_browser: bool = False
    """If so, its start is what counts, and it takes no threads and no server."""
    set_threads: str | None = None
    """The Python that sets its threads to `{}`. With it, fewer threads are timed too."""
    variants: tuple[Variant, ...] = ()
    """Timed on the model that was chosen, and recommended if they are faster."""
    compiled: Variant | None = None
    """Timed under `--compile`."""
    gpu: GpuSupport | None = None
    triton_backend: str | None = None
