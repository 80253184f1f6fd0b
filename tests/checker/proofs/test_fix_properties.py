"""Safe fixes keep the results of generated programs."""

import tempfile

import fix_random_loops as loops
import fix_random_routes as routes
import pytest
from fix_oracle import output_of
from fix_programs import MAIN, Copy
from fix_random_pipelines import pipelines
from hypothesis import given, note, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.framework

EXAMPLES = 100
PROGRAMS = {
    "pipelines": pipelines,
    "eager loops": loops.eager_loops,
    "session loops": loops.session_loops,
    "definitions in loops": loops.definitions_in_loops,
    "varying arguments": loops.varying_arguments,
    "routed losses": routes.kept_losses,
    "routed outputs and networks": routes.evaluations,
    "routed lists of arrays": routes.joined_arrays,
    "routed inputs of ops": routes.hoisted_ops,
    "routed parts": routes.collected_parts,
    "routed captures of maps": routes.moved_maps,
    "routed captures of traces": routes.reused_traces,
    "routed models": routes.predictions,
}


@pytest.mark.parametrize("family", PROGRAMS)
def test_safe_fixes_keep_results(family):
    was_fixed = {}

    @settings(max_examples=EXAMPLES)
    @given(st.randoms(use_true_random=True))  # Strategies would give many near copies.
    def keeps_results(rng):
        program = PROGRAMS[family](rng)
        note(program)
        with tempfile.TemporaryDirectory() as folder:
            copy = Copy(folder, {MAIN: program})
            was_fixed[program] = bool(copy.fix())
            fixed = copy.files
        if was_fixed[program]:
            note(fixed[MAIN])
            assert output_of(fixed) == output_of({MAIN: program})

    keeps_results()
    # Neither a checker that does nothing nor a generator without traps may pass.
    assert 0.2 < sum(was_fixed.values()) / len(was_fixed) < 0.9
