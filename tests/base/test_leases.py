import subprocess
import sys

from tck.base.leases import lease, leases_in

KILLED = """
import os, pathlib, sys
from tck.base.leases import lease
with lease(pathlib.Path(sys.argv[1]), "lapsed"):
    os._exit(0)
"""


def test_a_lease_lasts_as_long_as_its_run_and_leaves_nothing(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=True)
    assert list(tmp_path.iterdir())
    with lease(tmp_path, "a b"):
        assert leases_in(tmp_path) == leases_in(tmp_path) == ["a b"]
    assert leases_in(tmp_path) == []
    assert not list(tmp_path.iterdir())
