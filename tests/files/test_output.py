import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")

WRITER = """
import contextlib, pathlib, signal, sys, threading, time
from uqbook.files.output import replacing, tidy_ending

def write():
    with replacing(pathlib.Path("out.csv")) as draft:
        draft.write_text("half")
        print(flush=True)
        time.sleep(60)

# A test runner in the background hands these down as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
if sys.argv[1] == "main":
    write()
with tidy_ending():
    threading.Thread(target=write, daemon=True).start()
    time.sleep(60)
"""


@pytest.mark.parametrize("thread", ["main", "worker"])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_terminated_run_leaves_only_the_old_file(tmp_path, name, thread):
    (tmp_path / "out.csv").write_text("precious", encoding="utf-8")
    with subprocess.Popen([sys.executable, "-c", WRITER, thread], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 2
        process.send_signal(getattr(signal, name))
        assert process.wait() == -getattr(signal, name)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["precious"]
