import csv

import pytest

from engine import RunConfig, Trainer
from engine.checks.layer_files import findings_in
from engine.lessons.exercises import EXERCISES, exercise_file


@pytest.fixture
def marked(tmp_path):
    def mark(source):
        (path := tmp_path / "answer.py").write_text(source, "utf-8")
        [finding] = findings_in(str(path))
        return finding

    return mark


@pytest.mark.parametrize("name", EXERCISES)
def test_an_untouched_file_fails_and_the_textbooks_lines_pass(name, marked):
    untouched = marked(text := exercise_file(name))
    assert text.count("= ...") == len(EXERCISES[name])
    assert not untouched.passed and "still has a gap" in untouched.message
    solved = marked(exercise_file(name, solved=True))
    assert solved.passed and {"y", "dx"} <= solved.errors.keys()


@pytest.mark.parametrize(
    ("name", "right", "wrong", "array", "slip"),
    [
        ("dense", "dZ.sum(axis=0)", "dZ.mean(axis=0)", "db", "factor of n"),
        ("dense", "dZ.sum(axis=0)", "dZ", "db", "sum over the batch is missing"),
        ("dense", "dZ.sum(axis=0)", "dZ[0]", "db", "sum over the batch is missing"),
        ("dense", "x.T @ dZ", "dZ.T @ x", "dW", "transposed"),
        ("sigmoid", "(1 - A)", "(A - 1)", "dx", "sign"),
        ("conv", "dO @ F.T", "dO @ kernels[::-1, ::-1].reshape(F.shape).T", "dx", "180°"),
        ("conv", "dO.sum(axis=0)", "dO.mean(axis=0)", "db", "a mean"),
        ("batchnorm", " - x_hat * d_gamma / m", "", "dx", "is wrong by"),
        ("maxpool", "tiles.argmax", "tiles.argmin", "dx", "is wrong by"),
    ],
)
def test_the_wrong_array_and_its_slip_are_named(name, right, wrong, array, slip, marked):
    head, _, tail = exercise_file(name, solved=True).rpartition(right)
    finding = marked(head + wrong + tail)
    assert [name for name, error in finding.errors.items() if error > 1e-6] == [array]
    assert not finding.passed and slip in finding.message


def test_leaving_the_work_to_the_engine_fails(marked):
    head = exercise_file("relu").partition("    def forward")[0]
    borrowed = "    def forward(self, x, context):\n        return super().forward(x, context)\n"
    assert not marked(head).passed and not marked(head + borrowed).passed


def test_a_passing_file_trains_as_the_built_in_layer_does(home):
    (home / "layers").mkdir()
    for name in ("conv", "dense"):
        (home / "layers" / f"{name}.py").write_text(exercise_file(name, solved=True), "utf-8")
    scores = []
    for layers in ("conv 2 5 3, dense 9", "my-conv 2 5 3, my-dense 9"):
        with Trainer(RunConfig(layers=layers, train_images=500)) as trainer:
            scores.append(trainer.train_epoch().val_jce)
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)


def test_a_class_is_marked_into_a_table(glassnet, tmp_path):
    assert [line["name"] for line in glassnet("exercise", "--json").lines] == list(EXERCISES)
    assert glassnet("exercise", "relu", "--output", tmp_path / "class" / "a.py").returncode == 0
    assert (
        "already exists"
        in glassnet("exercise", "relu", "--output", tmp_path / "class" / "a.py").stderr
    )
    solved = exercise_file("dense", solved=True)
    (tmp_path / "class" / "b.py").write_text(solved, "utf-8")
    (tmp_path / "class" / "c.py").write_text(solved.replace("dZ.sum", "dZ.mean"), "utf-8")
    result = glassnet("check", tmp_path / "class", "--csv", tmp_path / "marks.csv")
    assert result.returncode == 1 and "2 of 3 failed" in result.stderr
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        assert [row["mark"] for row in csv.DictReader(file)] == ["0", "100", "75"]
