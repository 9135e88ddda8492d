import json
import re

from PIL import Image, ImageDraw, ImageFont

from benchmarks.reading import main


def test_scores_by_set_and_by_class(trained, tmp_path, capsys):
    run = trained("quick-cnn")
    for name, text in {
        "digits/good/7/a.png": "7",
        "digits/good/3/b.PNG": "3",
        "digits/bad/3/mislabelled.png": "7",
        "digits/bad/3/blank.png": "",
        "numbers/37__1.png": "3 7",
    }.items():
        picture = Image.new("L", (200, 120), 255)
        ImageDraw.Draw(picture).text((20, 10), text, font=ImageFont.load_default(80))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / name)
    seven = {"label": 7, "strokes": [[[0.1, 0], [0.8, 0], [0.4, 1]]]}
    (tmp_path / "strokes").write_text(json.dumps(seven))
    paths = {"pictures": "digits", "numbers": "numbers", "strokes": "strokes"}
    main([run.id, *(f"--{kind}={tmp_path / name}" for kind, name in paths.items())])
    assert re.findall(r"(\w[\w ]*?) +(\d+) +([\d.]+)%", capsys.readouterr().out) == [
        ("all", "4", "50.0"),
        ("bad", "2", "0.0"),
        ("good", "2", "100.0"),
        ("class 3", "3", "33.3"),
        ("class 7", "1", "100.0"),
        ("all", "1", "100.0"),
        ("all", "1", "100.0"),
        ("class 7", "1", "100.0"),
    ]
