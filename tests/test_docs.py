"""The examples in the docs run as shown, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Commands in the page's order. Its Python blocks are one program, run after them."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    lines = [line for kind, code in blocks if kind == "sh" for line in code.splitlines()]
    program = "\n".join(code for kind, code in blocks if kind == "python")
    commands = [["bash", "-c", line] for line in lines if re.match(r"glassnet [a-z]", line)]
    return commands + ([[sys.executable, "-c", program]] if program else [])


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, text in (("digit.png", "7"), ("number.png", "4 2")):
        picture = Image.new("L", (240, 160), "white")
        ImageDraw.Draw(picture).text((30, 15), text, font=ImageFont.load_default(110))
        picture.save(tmp_path / name)
    for command in examples(page):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
