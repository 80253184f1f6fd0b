"""Tables of NumPy's functions: what they give, and how many axes that has."""

from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.stdlib import words

RESULTS = {
    **dict.fromkeys(words("default_rng RandomState", "numpy.random."), Kind.RANDOM_GENERATOR),
    **dict.fromkeys(words("imread resize cvtColor", "cv2."), Kind.ARRAY),
}
SIZE_AT = {
    **dict.fromkeys(words("zeros ones empty full random random_sample standard_normal"), 0),
    **dict.fromkeys(words("reshape choice exponential poisson"), 1),
    **dict.fromkeys(words("uniform normal beta binomial randint integers"), 2),
}
"""Where a function takes the shape of its result. Without one, a draw is a scalar."""
LOOSE_SIZES = words("rand randn reshape")
"""These may take each size as an argument of its own."""
_ONE_AXIS = words(
    "arange linspace concatenate hstack append tile repeat pad flatten ravel atleast_1d load "
    "loadtxt genfromtxt frombuffer fromfile fromiter permutation bincount cumsum convolve fft "
    "rfft diff unique dirichlet multivariate_normal resize"
)
_TWO_AXES = words(
    "eye identity vstack dstack column_stack atleast_2d outer fft2 rot90 fliplr flipud imread "
    "imdecode cvtColor"
)
MIN_AXES = dict.fromkeys(_ONE_AXIS, 1) | dict.fromkeys(_TWO_AXES, 2)
"""The fewest axes that a function's result has."""
CONVERTERS = words(
    "array asarray ascontiguousarray zeros_like ones_like empty_like full_like sort argsort "
    "transpose flip roll numpy"
)
"""They keep an array's axes, and make an array of anything else. PyTorch rejects a list of 0-d."""
ADD_AXIS = words("stack expand_dims")
ELEMENTWISE = words(
    "astype copy clip abs absolute exp log log1p log10 sqrt square power sin cos tanh round floor "
    "sign where maximum minimum add subtract multiply divide nan_to_num float32 float64 uint8"
)
REDUCTIONS = words("mean sum max min std var median average")
SAME_SHAPE_FIELDS = words("T real imag")
ONE_DTYPE = words("zeros ones empty eye identity linspace rand randn random normal uniform randint")
"""Without `dtype=`, they give the same dtype whatever their arguments."""
GYM_MAKERS = words("gym.make gymnasium.make")
GYMS_OF_ARRAYS = (
    *words("CartPole Pendulum MountainCar Acrobot LunarLander BipedalWalker CarRacing ALE/ Pong"),
    *words("Breakout HalfCheetah Hopper Walker2d Humanoid Ant- Swimmer Reacher InvertedPendulum"),
)
"""How the names start of environments whose states are arrays. Those of others may be ints."""
SIZE_POSITION = {
    **dict.fromkeys(words("rand randn random random_sample standard_normal"), (0, Kind.FLOAT)),
    **dict.fromkeys(words("uniform normal beta"), (2, Kind.FLOAT)),
    "exponential": (1, Kind.FLOAT),
    "randint": (2, Kind.INT),
}
"""NumPy's draws that give a Python number unless they are given a size, and where that goes."""
LAZY_OR_RAGGED = ("memmap", "split", ".imdb.load_data", ".reuters.load_data")
"""How the names end of functions whose arrays stay on disk, or have uneven rows."""
ROWS_POSITION = {"numpy.linspace": 2, "numpy.random.rand": 0, "numpy.random.randn": 0}
"""Where a function takes the length of its result's first axis."""
OWN_ROWS = words("astype copy numpy to_numpy")
"""Methods whose result has their receiver's rows."""
ONE_IMAGE = words("imread imdecode resize cvtColor img_to_array load_img")
"""Functions that give a single image."""
JOINS = words("append concatenate concat vstack")
SPLITS = words("split array_split")
STATISTICS = words("mean std var min max")
"""Without an axis, these give a scalar."""
