"""Writing a video to a disk that fills up. A limit on the size of files stands in for the disk."""

import subprocess
import sys

import pytest

WRITING = """
import pathlib, resource, sys
import numpy as np
from tck.errors import WriteError
from tck.media.encode import writing_video
sys.dont_write_bytecode = True  # or Python leaves cut-off .pyc files, which break later tests
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    with writing_video(pathlib.Path(sys.argv[1])) as writer:
        for frame in np.random.default_rng(0).integers(0, 256, (int(sys.argv[2]), 128, 128, 3), np.uint8):
            writer.write(frame)
except WriteError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("frames", [4, 100], ids=["as it closes", "midway"])
def test_a_full_disk_gets_one_line_and_leaves_the_old_file(tmp_path, frames):
    pytest.importorskip("resource")
    target = tmp_path / "marked.mp4"
    target.write_text("old")
    result = subprocess.run([sys.executable, "-c", WRITING, target, str(frames)], capture_output=True, text=True)
    assert result.stderr == f"{target}: cannot write (File too large). Free some space or choose another place.\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
