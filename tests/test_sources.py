import re
import subprocess

from uqbook.sources import revision


def test_an_edit_marks_the_revision_but_a_recorded_table_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, config = tmp_path / "book" / "results" / "scores.csv", tmp_path / "_config.yml"
    table.parent.mkdir(parents=True)
    table.write_text("old")
    config.write_text("uqbook.publish")
    for command in ["init", "add .", "-c user.name=test -c user.email=test@example.org commit -m start"]:
        subprocess.run(["git", *command.split()], check=True, capture_output=True)

    table.write_text("new")
    clean = revision()
    assert re.fullmatch(r"commit [0-9a-f]+", clean)
    config.write_text("uqbook.publish, edited")
    assert revision() == f"{clean} with changes"
