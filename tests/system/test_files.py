import io
from pathlib import Path

from engine.system import files
from engine.system.spreadsheet import write_csv


def test_a_read_that_windows_refuses_for_a_moment_is_tried_again(tmp_path, monkeypatch):
    refusals = [PermissionError(13, "Access is denied")] * 2

    def read(path):
        if refusals:
            raise refusals.pop()
        return b'{"format": 1}'

    monkeypatch.setattr(files, "RETRIES", 3)
    monkeypatch.setattr(Path, "read_bytes", read)
    assert files.read_json(tmp_path / "state.json", files.Versioned, "It").format == 1


def test_numbers_are_not_formulas():
    write_csv(text := io.StringIO(), [["-1", "+2.5e-3", -1, "-1+A1", "=1", "-"]])
    assert text.getvalue() == "-1,+2.5e-3,-1,'-1+A1,'=1,'-\n"
