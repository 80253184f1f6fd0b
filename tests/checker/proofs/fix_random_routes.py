"""Random programs that send the value which a fix edits through routes, before they use it.

Each route gives the very object that it was given, so whatever a fix has to know about the value is
just as true at its end. `$in` and `$out` name the value there, and `#` numbers a route's own names.
"""

from fix_random_pipelines import mostly

PLAIN_ROUTES = [
    "$out = [0, $in][1]",
    "box# = {'key': ($in,)}\n($out,) = box#['key']",
    "box# = []\nbox#.append($in)\n$out = box#.pop()",
    "def apply#(function, value):\n    return function(value)\n$out = apply#(lambda v: v, $in)",
    "def last#(first, second):\n    return second\n$out = functools.partial(last#, second=$in)(0)",
    "def default#(value=$in):\n    return value\n$out = default#()",
    "def close#(value):\n    return lambda: value\n$out = close#($in)()",
    "def star#(*args, **kwargs):\n    return kwargs['v']\n$out = star#(*[1], **{'v': $in})",
    "def share#(value):\n    global $out\n    $out = value\nshare#($in)",
    "class Box#:\n    def __init__(self, value):\n        self.value = value\n"
    "$out = Box#($in).value",
    "memo# = {}\ndef recall#(key):\n    if key not in memo#:\n        memo#[key] = $in\n"
    "    return memo#[key]\n$out = recall#('a')",
    "hooks#, seen# = [], []\nhooks#.append(seen#.append)\nfor hook# in hooks#:\n    hook#($in)\n"
    "$out = seen#[0]",
]
MANY_SUBCLASSES = "\n".join(
    [
        "class Base#:\n    def pick(self, value):\n        return None",
        "    def run(self, value):\n        return self.pick(value)",
        *(
            f"class Kind#x{n}(Base#):\n    def pick(self, value):\n        return value"
            for n in range(25)
        ),
        "$out = Kind#x24().run($in)",
    ]
)
ODD_ROUTES = [
    MANY_SUBCLASSES,
    "$out = sorted([$in], key=lambda _: 0)[0]",
    "$out = list(map(lambda v: v, [$in]))[0]",
    "$out = functools.reduce(lambda a, b: b, [0, $in])",
    "$out = collections.deque([$in]).popleft()",
    "$out = next(v for v in [$in])",
    "def give#():\n    yield $in\nfor $out in give#():\n    pass",
    "class View#:\n    @property\n    def value(self):\n        return $in\n$out = View#().value",
    "@functools.cache\ndef cached#():\n    return $in\n$out = cached#()",
    "try:\n    raise KeyError($in)\nexcept KeyError as error#:\n    $out = error#.args[0]",
    "class Proxy#:\n    def __getattr__(self, name):\n        return $in\n$out = Proxy#().anything",
]
HEAD = "import collections\nimport functools\nimport numpy as np\n"
TENSORFLOW = HEAD + "import keras\nimport tensorflow as tf\nkeras.utils.set_random_seed(0)\n"
TORCH = (
    HEAD
    + """import torch
net = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
last = torch.nn.Linear(1, 1)
batches = [torch.randn(3, 4) for _ in range(8)]
"""
)
GRADIENTS = "print([each.grad for each in net.parameters()])"


def _routed(rng, name):
    """Return code after which `routed` is the value of a name."""
    lines, count = [], rng.randint(1, 3)
    for number in range(count):
        result = "routed" if number == count - 1 else f"stop{number}"
        route = mostly(rng, PLAIN_ROUTES, ODD_ROUTES, odds=5).replace("#", str(number))
        lines.append(route.replace("$in", name).replace("$out", result))
        name = result
    return "\n".join(lines)


def _use(rng, harmless, harmful):
    return rng.choice(harmless if rng.random() < 0.6 else harmful)


def _use_of_outputs(rng):
    harmful = [
        "(sum(routed).sum() + last.weight.sum()).backward()",
        "(torch.stack(routed).max() + last.bias).sum().backward()",
        "print(routed[0].requires_grad)",
        "print(routed)",
    ]
    return _use(rng, ["print(sum(routed).tolist())", "print(len(routed))"], harmful)


def kept_losses(rng):
    return f"""{TORCH}
criterion, losses = torch.nn.MSELoss(), []
for x in batches:
    loss = criterion(net(x), x[:, :1])
    losses.append(loss)
{_routed(rng, "losses")}
{_use_of_outputs(rng)}
{GRADIENTS}
"""


def evaluations(rng):
    loop = "net.eval()\noutputs = []\nfor x in batches:\n    outputs.append(net(x))"
    if rng.random() < 0.5:
        return f"{TORCH}{loop}\n{_routed(rng, 'outputs')}\n{_use_of_outputs(rng)}\n{GRADIENTS}\n"
    hook = "routed[2].register_forward_pre_hook(lambda _, given: seen.append(given[0]))"
    return f"""{TORCH}
seen = [last.bias.expand(3, 4)]
{_routed(rng, "net")}
{_use(rng, ["routed.zero_grad()"], [hook])}
{loop}
print(torch.cat(outputs).tolist())
torch.cat(seen).sum().backward()
{GRADIENTS}
"""


def joined_arrays(rng):
    harmful = ["routed.append(np.zeros(2))", "routed[0] = np.full(2, 0.5)"]
    return f"""{TORCH}
rows = [np.full(2, 2**60 + n) for n in range(6)]
{_routed(rng, "rows")}
{_use(rng, ["print(len(routed))"], harmful)}
print(torch.LongTensor(rows).tolist())
"""


def hoisted_ops(rng):
    made, change = rng.choice(
        [
            ("np.ones(2, 'float32')", "routed[0] += 1"),
            ("tf.Variable([1.0])", "routed.assign_add([1.0])"),
        ]
    )
    return f"""{TENSORFLOW}
weights = {made}
{_routed(rng, "weights")}
for step in range(6):
    print(tf.square(weights) + step)
    {_use(rng, ["print(routed[0])"], [change])}
"""


def collected_parts(rng):
    part = _use(rng, ["routed * 2"], ["routed.assign_add([1.0])", "tf.cast(routed, tf.float32)"])
    return f"""{TENSORFLOW}
position = tf.Variable([0.0])
{_routed(rng, "position")}
path = tf.zeros([0])
for step in range(12):
    path = tf.concat([path, {part}], 0)
    position.assign_add([1.0])
print(path)
"""


def moved_maps(rng):
    return f"""{TENSORFLOW}
factors = [2]
{_routed(rng, "factors")}
rows = tf.data.Dataset.range(10)
rows = rows.map(lambda number: number * factors[0])
{_use(rng, ["print(routed[0])"], ["routed[0] = 3"])}
rows = rows.batch(4)
print(list(rows))
"""


def reused_traces(rng):
    definition = "@tf.function\ndef scale(batch, step):\n    return batch * step, batch * rates[0]"
    inner = definition.replace("\n", "\n    ")
    before, call = rng.choice(
        [
            (definition, "print(scale(tf.ones(2), step))"),
            ("", f"{inner}\n    print(scale(tf.ones(2), 2))"),
        ]
    )
    return f"""{TENSORFLOW}
rates = [1.0]
{_routed(rng, "rates")}
{before}
for step in range(6):
    {call}
    {_use(rng, ["print(routed[0])"], ["routed[0] /= 2"])}
"""


def predictions(rng):
    return f"""{TENSORFLOW}
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
{_routed(rng, "model")}
{_use(rng, ["routed.compile('sgd', 'mse')"], ["routed.predict_step = lambda data: data[0] * 2"])}
for n in range(8):
    print(model.predict(np.full((1, 2), n / 3), verbose=0))
"""
