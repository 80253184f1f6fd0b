"""Reports of runs, made up."""

from dataclasses import replace

import samples

from tensortune.core.results.run import Event, Line, NotMeasured, RunReport, Steps, TimeBin
from tensortune.report.run.formats import render

HOSTILE = "".join(samples.HOSTILE)
BINS = tuple(TimeBin(1.0 + n, 10, 0.1 * (n + 1)) for n in range(20))
EVENT = Event("retrace", Line("train.py", 6), 20, 4.0, "Why.", "Do so.", "TT302", bins=BINS)
HEALTHY = RunReport(("train.py",), 0, 21.0, (), (), {"torch": "2"}, 2, 0.1, None)
SLOW = replace(
    HEALTHY,
    events=(EVENT, replace(EVENT, kind="input-wait", place=Line("data.py", 3), seconds=1.5)),
    not_measured=(NotMeasured("recompile", "It broke"),),
    steps=Steps(Line("train.py", 5), 200, BINS),
)
ODD = replace(
    SLOW,
    command=(HOSTILE,),
    events=(replace(EVENT, place=Line(HOSTILE, 1), source=HOSTILE, reason=HOSTILE),),
    not_measured=(NotMeasured("retrace", HOSTILE, Line(HOSTILE, 1)),),
    steps=Steps(Line(HOSTILE, 1), 3, BINS[:1]),
    notices=(HOSTILE,),
)


def rendered(format, report):
    return "".join(render(format, report))
