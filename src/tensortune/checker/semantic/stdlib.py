"""Tables of what the built-ins, the standard library, NumPy and progress bars do."""

from tensortune.checker.semantic.kinds import Kind


def words(text: str, prefix: str = "") -> frozenset[str]:
    """Return the words of a text as a set, each with the prefix."""
    return frozenset(prefix + word for word in text.split())


def builtins(text: str) -> frozenset[str]:
    return words(text, "builtins.")


SPELLINGS = {
    **dict.fromkeys(
        words("builtins.xrange six.moves.range six.moves.xrange past.builtins.xrange tqdm.trange")
        | words("tqdm.auto.trange tqdm.notebook.trange tqdm.autonotebook.trange"),
        "builtins.range",
    ),
    **dict.fromkeys(words("six.moves.zip itertools.izip"), "builtins.zip"),
    **dict.fromkeys(
        words("tqdm.tqdm_notebook tqdm.auto.tqdm tqdm.notebook.tqdm tqdm.autonotebook.tqdm")
        | words("rich.progress.track progressbar.progressbar fastprogress.progress_bar"),
        "tqdm.tqdm",
    ),
    "six.moves.map": "builtins.map",
    "builtins.unicode": "builtins.str",
    "builtins.long": "builtins.int",
}
"""Other names for one thing."""

CLOCKS = words("time perf_counter monotonic process_time", "time.")
RESULTS = {
    **dict.fromkeys(builtins("int len ord hash id") | words("math.floor math.ceil"), Kind.INT),
    **dict.fromkeys(words("random.randint random.randrange random.getrandbits"), Kind.INT),
    **dict.fromkeys(builtins("float") | CLOCKS, Kind.FLOAT),
    **dict.fromkeys(words("random uniform gauss normalvariate betavariate", "random."), Kind.FLOAT),
    **dict.fromkeys(words("exp log log2 log10 sqrt pow cos sin tanh fabs", "math."), Kind.FLOAT),
    **dict.fromkeys(builtins("str repr chr format input raw_input"), Kind.STR),
    **dict.fromkeys(words("join basename dirname abspath", "os.path."), Kind.STR),
    **dict.fromkeys(builtins("bool isinstance hasattr callable"), Kind.BOOL),
    **dict.fromkeys(builtins("list sorted") | words("os.listdir glob.glob"), Kind.LIST),
    **dict.fromkeys(builtins("enumerate zip reversed iter map filter open"), Kind.STREAM),
    **dict.fromkeys(words("count cycle islice chain product", "itertools."), Kind.STREAM),
    **dict.fromkeys(words("builtins.dict collections.OrderedDict"), Kind.DICT),
    "builtins.tuple": Kind.TUPLE,
    "builtins.set": Kind.SET,
    "builtins.range": Kind.RANGE,
    "tqdm.tqdm": Kind.STREAM,
    "collections.defaultdict": Kind.DICT,
    "collections.deque": Kind.LIST,
}
"""What calling each name gives."""
ANNOTATIONS = {
    "builtins.int": Kind.INT,
    "builtins.float": Kind.FLOAT,
    "builtins.str": Kind.STR,
    "builtins.bool": Kind.BOOL,
    "numpy.ndarray": Kind.ARRAY,
    "argparse.Namespace": Kind.PARSED_OPTIONS,
}
SEQUENCE_ANNOTATIONS = words("list List Sequence Iterable Iterator Collection tuple Tuple set Set")
FLOAT_CONSTANTS = words("math.pi math.e math.inf numpy.pi numpy.e numpy.inf")

SAME_ELEMENTS = builtins("list tuple set sorted reversed iter") | words(
    "tqdm.tqdm itertools.cycle itertools.islice"
)
"""These give the elements of their first argument."""
STRING_SOURCES = (".listdir", ".glob", ".Glob", "builtins.open")
"""How the names of the functions end that give many strings."""
COPIES = words("copy.copy copy.deepcopy")
ARITHMETIC = builtins("min max abs sum pow round")

STRING_METHODS = words("format join lower upper strip lstrip rstrip replace title zfill decode")
PURE_METHODS = STRING_METHODS | words(
    "split startswith endswith encode get keys values items iteritems itervalues copy index count "
    "astype reshape transpose flatten ravel tolist item sum mean max min numpy get_shape as_list "
    "as_default is_fully_defined resolve joinpath"
)
"""An equal receiver and equal arguments give an equal result."""
ADVANCING_METHODS = words("pop popleft popitem read readline next __next__ get_next")
"""Each call gives another result."""
ADDING_METHODS = words("add append appendleft insert setdefault")
"""Their last argument becomes an element."""
_PURE = builtins(
    "int float str bool len abs min max sum pow round range enumerate zip list tuple set dict "
    "sorted reversed isinstance hasattr getattr callable format repr divmod slice type any all "
    "super"
) | words("functools.partial tqdm.tqdm pathlib.Path os.getcwd os.getenv os.environ.get")


def is_pure(name: str) -> bool:
    """Whether equal arguments give an equal result."""
    if name.startswith(("math.", "os.path.", "numpy.")):
        return not is_draw(name) and not name.startswith(("numpy.load", "os.path.exists"))
    return name in _PURE


def is_draw(name: str) -> bool:
    """Whether each call gives another result."""
    return (
        name.startswith(("random.", "numpy.random.", "uuid."))
        or name in CLOCKS
        or name in ("builtins.next", "builtins.input", "builtins.raw_input")
    )


MEMOIZING_WORDS = ("cache", "memo", "lazy", "once", "singleton")
"""A decorator with one of these in its name is taken to be a cache."""
PROPERTIES = words("builtins.property functools.cached_property abc.abstractproperty")
PLAIN_DECORATORS = PROPERTIES | words(
    "builtins.staticmethod builtins.classmethod functools.wraps abc.abstractmethod "
    "contextlib.contextmanager typeguard.typechecked typing.override typing.final gin.configurable"
)
PLAIN_DECORATOR_PACKAGES = words("click typer pytest absl hydra gin unittest mock loguru")

METHODS = frozenset(
    name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind)
) | words(
    "read readline readlines write writelines close flush seek start stop run eval put wait send "
    "recv acquire release submit result cancel terminate next info debug warning error exists "
    "mkdir open load save dump match search sub group parse render reset seed "
    "transform fit_transform score test convert crop plot show"
)
"""Methods of built-in types and of general libraries."""
