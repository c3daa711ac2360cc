import os
import subprocess
import sys
import zipfile

from uqbook.publish.contents import pages
from uqbook.sources import book_root


def test_the_wheel_builds_a_chapter_in_an_empty_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=book_root(), check=True
    )
    installed, empty = tmp_path / "installed", tmp_path / "empty"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    carried = installed / "uqbook" / "_book"
    assert [name for name, source in pages().items() if not (carried / source.relative_to(book_root())).is_file()] == []

    empty.mkdir()
    code = "from uqbook.cli import main; from uqbook.sources import book_root; print(book_root()); main()"
    environment = {**os.environ, "PYTHONPATH": str(installed), "PYTHONUTF8": "1"}
    command = [sys.executable, "-c", code, "build", "equation-map"]
    result = subprocess.run(command, cwd=empty, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert str(carried) in result.stdout
    assert (empty / "_build" / "html" / "notebooks" / "equation-map.html").is_file()
