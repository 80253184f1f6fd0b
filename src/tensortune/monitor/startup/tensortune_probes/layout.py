"""The format of the files in which a process leaves its measurements.

`NAME.journal` has a line of JSON for each counter and each fact. `NAME.numbers` holds the counters,
and is mapped into memory. So both are current at any moment, however the process ends.
"""

STARTED = "started"
"""An empty file, which shows that some process has loaded the probes."""
JOURNAL, NUMBERS = ".journal", ".numbers"

COUNT, SECONDS, FIRST, LAST, WIDTH = range(5)
"""A counter's first doubles. `FIRST` and `LAST` are times; its bins start at `FIRST`."""
HEAD = 8
BIN_COUNT, BIN_GAPS = range(2)
"""What ended in a bin, and the time from the end of the one before to the end of each."""
BIN_SIZE, BINS = 2, 252
COUNTER_SIZE = HEAD + BIN_SIZE * BINS

RETRACE, GROWTH, RECOMPILE, WAIT = "retrace", "graph-growth", "recompile", "input-wait"
STEP = "step"
"""No kind of event: it only feeds the timeline."""

COUNTERS = (
    *("calls", "steady", "first", "changed", "renewed"),
    *("known objects", "changed rest", "renewed rest"),
    *("nodes", "rounds", "lost"),
    *("blocked", "later", "between", "overlap"),
)
"""The names of a site's counters: for traces, graph growth and waits. Each probe explains its own.

Reading a name that is not listed here or in `FACTS` raises; writing one makes a damaged record.
"""
FACTS = (
    *("name", "origins", "changes", "objects coexist", "xla", "verb"),
    *("guards", "hit limit", "modes"),
    *("ops", "repeats"),
    *("overlaps", "starts workers", "in memory", "is direct", "loads ahead"),
)
"""The names under which a probe may note a few distinct values about a site."""
