"""How well a run reads real pictures, numbers and pen strokes. See docs/pictures.md.

python -m benchmarks.reading RUN --pictures FOLDER --numbers FOLDER --strokes FILE
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from engine.cli.output import print_table
from engine.errors import GlassnetError, describe
from engine.pictures.open import SUFFIXES, Source
from engine.predict.answers import classify, read_number
from engine.runs.store import find_run
from engine.training.model import Model

CANVAS = 280


class Result(NamedTuple):
    name: str
    group: str
    truth: str
    answer: str
    sure: bool


def draw_strokes(strokes: list[list[list[float]]], rng: np.random.Generator) -> Image.Image:
    """Points in 0..1 as the canvas would send them, at a random size, place and pen width."""
    size = rng.uniform(60, 250)
    pen = rng.uniform(3, min(24, size / 6))
    corner = rng.uniform(pen / 2, CANVAS - size - pen / 2, 2)
    ink = Image.new("L", (2 * CANVAS, 2 * CANVAS))
    draw = ImageDraw.Draw(ink)
    for stroke in strokes:
        points = 2 * (corner + size * np.array(stroke))
        draw.line(points.ravel().tolist(), 255, round(2 * pen))
        for point in points.tolist():
            draw.circle(point, pen - 0.5, 255)
    return Image.merge("LA", (Image.new("L", (CANVAS, CANVAS)), ink.reduce(2)))


def score_pictures(model: Model, folder: Path) -> Iterator[Result]:
    """SET/CLASS/file or CLASS/file. CLASS is a name, in any punctuation, or a number from 0."""
    classes = {str(index): name for index, name in enumerate(model.classes)}
    classes |= {_letters(name): name for name in model.classes}
    for path in _pictures(folder):
        name = path.parent.name
        truth = name if name in model.classes else classes.get(_letters(name))
        if truth is None:
            raise GlassnetError(f'The run has no class "{name}", which {path} is filed under.')
        group = path.relative_to(folder).parent.parent.as_posix()
        yield Result(str(path), group, truth, *_read(model, path))


def score_numbers(model: Model, folder: Path) -> Iterator[Result]:
    """Files named TEXT.png or TEXT__anything.png."""
    for path in _pictures(folder):
        yield Result(str(path), ".", path.stem.split("__")[0], *_read(model, path, number=True))


def score_strokes(model: Model, file: Path) -> Iterator[Result]:
    """A JSON object a line, with `label` and `strokes`: lists of [x, y] in 0..1, y down."""
    rng = np.random.default_rng(0)
    for number, line in enumerate(file.read_text("utf-8").splitlines(), start=1):
        if line.strip():
            drawn = json.loads(line)
            answer = _read(model, draw_strokes(drawn["strokes"], rng), pad=True)
            yield Result(f"line {number}", ".", str(drawn["label"]), *answer)


def _pictures(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise GlassnetError(f"There are no pictures in {folder}.")
    return paths


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _read(
    model: Model, source: Source, *, number: bool = False, pad: bool = False
) -> tuple[str, bool]:
    """A picture that is refused counts as wrong."""
    try:
        if number:
            read = read_number(model, source)
            return read.text, read.sure
        answer = classify(model, source, pad=pad)
    except GlassnetError as error:
        return f"({error})", False
    return answer.label, answer.sure


def summary(results: list[Result], *, by_class: bool) -> list[tuple[str, ...]]:
    groups = defaultdict(list)
    for result in results:
        groups[0, "all"].append(result)
        if result.group != ".":
            groups[1, result.group].append(result)
        if by_class:
            groups[2, f"class {result.truth}"].append(result)
    return [
        (
            name,
            str(len(some)),
            f"{np.mean([each.answer == each.truth for each in some]):.1%}",
            f"{np.mean([not each.sure for each in some]):.1%}",
            f"{np.mean([each.sure and each.answer != each.truth for each in some]):.1%}",
        )
        for (_, name), some in sorted(groups.items())
    ]


def main(arguments: list[str] | None = None) -> None:
    scorers = {"pictures": score_pictures, "numbers": score_numbers, "strokes": score_strokes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="A run's id or name.")
    for kind, scorer in scorers.items():
        parser.add_argument(f"--{kind}", type=Path, help=scorer.__doc__)
    parser.add_argument("--mistakes", action="store_true", help="List each wrong answer.")
    given = parser.parse_args(arguments)
    if not any(getattr(given, kind) for kind in scorers):
        parser.error("give --pictures, --numbers or --strokes")
    try:
        model = find_run(given.run).model()
        for kind, scorer in scorers.items():
            if path := getattr(given, kind):
                results = list(scorer(model, path))
                rows = summary(results, by_class=kind != "numbers")
                print_table((kind.title(), "Count", "Right", "Not sure", "Wrong and sure"), rows)
                for each in results:
                    if given.mistakes and each.answer != each.truth:
                        print(f"{each.name}: {each.truth} read as {each.answer}")
    except (GlassnetError, OSError) as error:
        raise SystemExit(describe(error)) from None


if __name__ == "__main__":
    main()
