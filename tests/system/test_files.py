import io
from collections import Counter
from pathlib import Path

from engine.system import files
from engine.system.spreadsheet import write_csv


def test_a_read_that_windows_refuses_for_a_moment_is_tried_again(trained, monkeypatch):
    run, tries, really_open = trained("linear", epochs=1), Counter(), Path.open

    def read():
        return run.name, run.state(), run.curve().tobytes(), run.model().weights.tobytes()

    def refuse_twice(path, *arguments, **options):
        tries[path] += 1
        if tries[path] % 3:
            raise PermissionError(13, "Access is denied")
        return really_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "RETRIES", 3)
        patch.setattr(Path, "open", refuse_twice)
        found = read()
    assert found == read()


def test_numbers_are_not_formulas():
    write_csv(text := io.StringIO(), [["-1", "+2.5e-3", -1, "-1+A1", "=1", "-"]])
    assert text.getvalue() == "-1,+2.5e-3,-1,'-1+A1,'=1,'-\n"
