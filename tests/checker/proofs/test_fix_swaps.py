"""Real TensorFlow agrees with the table of maps that may, and may not, move past `batch`."""

import pytest
from fix_oracle import output_of, run
from fix_programs import Copy
from fix_swap_table import DIFFERENT, SAME

pytestmark = pytest.mark.framework


@pytest.mark.parametrize("pipeline", SAME, ids=lambda pipeline: pipeline.label)
def test_elementwise_map_is_moved_safely(tmp_path, pipeline):
    copy = Copy(tmp_path, pipeline.files(), "TT201")
    assert copy.fix() == 1
    assert copy.files == pipeline.files(swapped=True)
    assert output_of(copy.files) == output_of(pipeline.files())


@pytest.mark.parametrize("pipeline", DIFFERENT, ids=lambda pipeline: pipeline.label)
def test_moving_any_other_map_does_harm(tmp_path, pipeline):
    before, after = output_of(pipeline.files()), run(pipeline.files(swapped=True))
    assert after.error or after.output != before
    if after.error:
        assert Copy(tmp_path, pipeline.files(), "TT201").fix(unsafe=True) == 0
