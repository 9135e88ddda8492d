import csv

from engine.runs.store import find_run
from tests.data.importers.samples import pictures, rows, table, zipped


def test_import_list_and_delete(glassnet, tmp_path):
    path = tmp_path / "pets.zip"
    path.write_bytes(zipped(pictures(labels=["犬", "cat"] * 12) | {"cat/notes.txt": b""}))
    command = ("data", "import", path, "--name", "pets", "--size", 8, "--colour", "--json")
    [made] = glassnet(*command).lines
    assert (made["images"], made["classes"], made["shape"]) == (24, ["cat", "犬"], [8, 8, 3])
    assert made["skipped"] == [{"where": "cat/notes.txt", "why": "Not a picture."}]
    assert (made["counts"], made["labels_from"]) == ({"cat": 12, "犬": 12}, "the folders' names")
    again = glassnet(*command)
    assert (again.returncode, again.lines) == (1, [])
    assert again.stderr == 'There is already a dataset "pets". Choose another name.\n'
    listed = {line["name"]: line for line in glassnet("data", "list", "--json").lines}
    assert listed["pets"]["digest"] == made["digest"]
    assert listed["mnist"]["images"] == listed["fashion-mnist"]["images"] == 70_000
    assert [glassnet("data", "delete", "pets").returncode for _ in range(2)] == [0, 1]


def test_a_table_with_no_labels_gets_an_answer_for_each_row(glassnet, trained, mnist, tmp_path):
    run, images = trained("linear", epochs=1), mnist.images[mnist.test[:30]]
    path, bad = tmp_path / "test.csv", tmp_path / "bad.csv"
    path.write_bytes(table([row[1:] for row in rows(images, range(30))]))
    bad.write_text("nothing")
    wanted = list(map(str, find_run(run.id).model().probabilities(images).argmax(axis=1)))
    error, *lines = glassnet("predict", "--run", run.id, bad, path, "--json").lines
    assert "no rows of pixels" in error["error"]
    assert [(line["row"], line["label"]) for line in lines] == list(enumerate(wanted, 1))
    answers = list(csv.DictReader(glassnet("predict", "--run", run.id, path).stdout.splitlines()))
    assert list(answers[0]) == ["row", "label", "sure", "confidence"]
    assert [row["label"] for row in answers] == wanted
