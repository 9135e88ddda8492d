"""Layouts of pictures and labels, as public datasets have them."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.dataset import TEST, VALIDATION
from engine.data.importers import ChoiceError, Options, draft_dataset
from engine.errors import GlassnetError
from tests.data.importers.samples import IMAGES, contents, expected, png, table, zipped

PNGS = list(map(png, IMAGES))
PETS = ["cat", "dog", "owl"]
ROWS = [
    {
        "n": n,
        "k": n % 3,
        "pet": PETS[n % 3],
        "nth": n // 3,
        "half": n // 12,
        "who": ["anna", "ben"][n // 3 % 2],
        "part": "train" if n < 18 else "test",
        "breed": ["Abyssinian", "american_pit_bull", "great_dane"][n % 3],
    }
    for n in range(24)
]


def filled(pattern, rows=ROWS):
    return [pattern.format(**row) for row in rows]


def lines(pattern, header=None, rows=ROWS):
    return "\n".join([header] * bool(header) + filled(pattern, rows)).encode()


def layout(pattern, held_out=None):
    """`held_out` is the pattern of the last six, if it differs."""
    names = filled(pattern, ROWS[:18]) + filled(held_out or pattern, ROWS[18:])
    return dict(zip(names, PNGS, strict=True))


def imported(files, **options):
    return draft_dataset(files.items(), Options(**{"preparation": "none"} | options))


def assert_labels(draft, pattern, count=24):
    assert sorted(contents(draft.dataset)) == sorted(expected(labels=filled(pattern))[:count])


ONE_HOT = [row | {"hot": ", ".join("01"[row["k"] == k] for k in range(3))} for row in ROWS]
LAYOUTS = {
    "writers": (layout("Set{half}/{k}/{k}_{n}.png"), "{k}"),
    "writers by name": (layout("{who}/{pet}/{n}.png"), "{pet}"),
    "batches in classes": (layout("{pet}/batch_{half}/{n}.png"), "{pet}"),
    "a few inner folders": (layout("{pet}/{n}.png", "{pet}/more{k}/{n}.png"), "{pet}"),
    "more, further in": (layout("{pet}/{n}.png", "more/{pet}/{n}.png"), "{pet}"),
    "patients in classes": (layout("site{half}/{pet}/p{n}/{n}.png"), "{pet}"),
    "eval": (layout("train/{pet}/{n}.png", "eval/{pet}/{n}.png"), "{pet}"),
    "an unknown part": (layout("train/{pet}/{n}.png", "extra/{pet}/{n}.png"), "{pet}"),
    "two zips": (
        {
            f"{who}.zip": zipped(
                {f"{r['pet']}/{r['n']}.png": PNGS[r["n"]] for r in ROWS if r["who"] == who}
            )
            for who in ("anna", "ben")
        },
        "{pet}",
    ),
    "writers, then names": (layout("writer{half}/{pet}_{nth}.png"), "{pet}"),
    "name first": (layout("{pet} ({nth}).png"), "{pet}"),
    "name last": (layout("img_{n}_{pet}.png"), "{pet}"),
    "name inside": (layout("img_{pet}_{nth}.png"), "{pet}"),
    "digit first": (layout("{k}_{nth}.png"), "{k}"),
    "digit last": (layout("{n:06}_{k}.png"), "{k}"),
    "parts in names": (layout("{part}_{pet}_{n}.png"), "{pet}"),
    "teachable machine": (
        {"a.tm": zipped(layout("Class {k}-!-{nth}.jpg") | {"manifest.json": b"{}"})},
        "Class {k}",
    ),
    "oxford pets": (
        layout("images/{breed}_{nth}.jpg")
        | layout("annotations/trimaps/{breed}_{nth}.png")
        | {
            "annotations/list.txt": lines(
                "{breed}_{nth} {k} {half} {k}", "#Image CLASS-ID SPECIES BREED"
            )
        },
        "{breed}",
    ),
    "cub": (
        layout("CUB/images/00{k}.{pet}/{pet}_{nth}_{n}.jpg")
        | {
            "CUB/images.txt": lines("{n} 00{k}.{pet}/{pet}_{nth}_{n}.jpg"),
            "CUB/image_class_labels.txt": lines("{n} {k}"),
            "CUB/classes.txt": lines("{k} 00{k}.{pet}", rows=ROWS[:3]),
        },
        "00{k}.{pet}",
    ),
    "gtsrb": (
        layout(
            "Final_Training/Images/{k:05}/{half:05}_{nth:05}.ppm", "Final_Test/Images/{n:05}.ppm"
        )
        | {
            "GT-final_test.csv": lines(
                "{n:05}.ppm;{half};{nth};{k}", "Filename;Width;Roi.X1;ClassId", ROWS[18:]
            )
        },
        "{k:05}",
    ),
    "gtsrb on kaggle": (
        layout("Train/{k}/{k:05}_{n:05}.png", "Test/{n:05}.png")
        | {f"Meta/{k}.png": PNGS[0][:50] for k in range(3)}
        | {
            "Train.csv": lines(
                "6,{k},Train/{k}/{k:05}_{n:05}.png", "Width,ClassId,Path", ROWS[:18]
            ),
            "Test.csv": lines("6,{k},Test/{n:05}.png", "Width,ClassId,Path", ROWS[18:]),
            "signnames.csv": lines("{k},{pet}", "ClassId,SignName", ROWS[:3]),
        },
        "{pet}",
    ),
    "tiny imagenet": (
        layout("train/n0{k}/images/n0{k}_{nth}.JPEG", "val/images/val_{n}.JPEG")
        | {
            "val/val_annotations.txt": lines("val_{n}.JPEG\tn0{k}\t{half}\t{nth}", rows=ROWS[18:]),
            "train/n00/n00_boxes.txt": lines("n00_{nth}.JPEG\t{half}\t{nth}", rows=ROWS[:18:3]),
            "wnids.txt": lines("n0{k}", rows=ROWS[:3]),
            "words.txt": lines("n0{k}\t{pet}", rows=ROWS[:3]) + b"\nn09\tsea, ocean",
        },
        "{pet}",
    ),
    "cassava": (
        layout("train_images/{n}.jpg")
        | {
            "train.csv": lines("{n}.jpg,{k}", "image_id,label"),
            "sample_submission.csv": lines("{n}.jpg,0", "image_id,label"),
            "label_num_to_disease_map.json": json.dumps(dict(enumerate(PETS))).encode(),
        },
        "{pet}",
    ),
    "ham10000": (
        layout("HAM_images_part_{half}/ISIC_{n:07}.jpg")
        | {"meta.csv": lines("H{nth},ISIC_{n:07},{pet},{who}", "lesion_id,image_id,diagnosis,sex")},
        "{pet}",
    ),
    "roboflow": (
        layout("{part}/i{n}_jpg.rf.ab{n}.jpg")
        | {
            f"{part}/_classes.csv": lines(
                "i{n}_jpg.rf.ab{n}.jpg, {hot}", "filename, cat, dog, owl", rows
            )
            for part, rows in (("train", ONE_HOT[:18]), ("test", ONE_HOT[18:]))
        },
        "{pet}",
    ),
    "hugging face": (
        layout("{part}/{nth}{pet}{n}.png")
        | {
            f"{part}/metadata.jsonl": lines(
                '{{"file_name": "{nth}{pet}{n}.png", "text": "no. {n}", '
                '"label": {k}, "label_name": "{breed}"}}',
                rows=rows,
            )
            for part, rows in (("train", ROWS[:18]), ("test", ROWS[18:]))
        },
        "{breed}",
    ),
    "caffe": (
        layout("img/{n}.png")
        | {"train.txt": lines("img/{n}.png {k}"), "classes.txt": b"cat\ndog\nowl\n"},
        "{pet}",
    ),
    "a label a line": (layout("im{n}.png") | {"labels.txt": lines("{pet}")}, "{pet}"),
    "an object": (
        layout("{n}.png")
        | {
            "labels.json": json.dumps(
                dict(zip(filled("{n}.png"), filled("{pet}"), strict=True))
            ).encode()
        },
        "{pet}",
    ),
    "flowers": (
        layout("{part}/{k}/image_{n}.jpg")
        | {"cat_to_name.json": json.dumps(dict(enumerate(PETS))).encode()},
        "{pet}",
    ),
    "classes beside test": (layout("{pet}/{n}.png", "test/{pet}/{n}.png"), "{pet}"),
    "a repository": (layout("images/{pet}/{n}.png") | {"docs/logo.png": PNGS[0]}, "{pet}"),
    "figures": (
        layout("{part}/{pet}/{n}.png") | {"plots/a/1.png": PNGS[0], "plots/b/1.png": PNGS[0]},
        "{pet}",
    ),
    "coil": (layout("obj{k}__{nth}.png"), "obj{k}"),
    "faces": (layout("s{k}/{nth}.pgm"), "s{k}"),
    "fruits": (layout("{part}/{pet}/r_{nth}_100.jpg"), "{pet}"),
    "masks are a class": (layout("images/{pet}/{n}.png", "images/mask/{n}.png"), None),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_well_known_layouts(name):
    files, labels = LAYOUTS[name]
    draft = imported(files)
    if labels:
        assert_labels(draft, labels)
    assert len(draft.dataset.images) == 24
    assert draft.dataset.info.labels_from


@pytest.mark.parametrize(
    "files",
    [
        layout("train/{pet}.{nth}.jpg", "test1/{n}.jpg"),
        {
            "a.zip": zipped(
                {"train.zip": zipped(dict([*layout("train/{pet}.{n}.jpg").items()][:18]))}
            )
        },
        layout("seg_train/seg_train/{pet}/{n}.jpg", "seg_pred/seg_pred/{n}.jpg"),
        layout("{pet}/{n}.jpg", "test/{n}.jpg"),
        layout("train/{pet}/{n}.jpg", "test/unknown/{n}.jpg"),
        layout("train/{n}.png", "test/{k}{nth}.png")
        | {"labels.csv": lines("{n},{pet}", "id,breed", ROWS[:18])},
    ],
)
def test_pictures_that_nobody_labelled_are_left_out(files):
    assert_labels(imported(files), "{pet}", 18)


@pytest.mark.parametrize(
    ("files", "choices"),
    [
        (  # Omniglot
            layout("images_background/{pet}/character0{half}/{n}.png"),
            {"folder:1": "{pet}", "folder:all": "{pet}/character0{half}"},
        ),
        (layout("{who}/{who}{k}x/{n}.png"), {"folder:1": "{who}", "folder:2": "{who}{k}x"}),
        (layout("{half}/{k}/{n}.png"), {"folder:1": "{half}", "folder:2": "{k}"}),
        (layout("{pet}/202{half}/{n}.png"), {"folder:1": "{pet}"}),
        (layout("{who}/{pet}_{n}.png"), {"folder:1": "{who}", "name": "{pet}"}),
        (layout("{who}/{k}_{n}.png"), {"folder:1": "{who}", "name": "{k}"}),
        (layout("{k}_{who}_{n}.png"), {"name:1": "{k}", "name:2": "{who}"}),
        (
            layout("{n}.png") | {"a.csv": lines("{n}.png,{pet},{who}", "file,animal,owner")},
            {"animal": "{pet}", "owner": "{who}"},
        ),
        (
            layout("{who}/{n}.png") | {"a.csv": lines("{who}/{n}.png,{pet}", "file,label")},
            {"label": "{pet}", "folder:1": "{who}"},
        ),
    ],
)
def test_two_plausible_readings_are_asked_about(files, choices):
    with pytest.raises(ChoiceError, match=r"--labels \S+ \(.* classes: ") as asked:
        imported(files)
    assert asked.value.choices.keys() >= choices.keys()
    for key, labels in choices.items():
        assert_labels(imported(files, labels=key), labels)


def test_two_datasets_in_one_folder_are_not_merged():
    files = layout("digits/train/{k}/{n}.png", "clothes/train/{k}/{n}.png")
    with pytest.raises(ChoiceError, match=r"--only clothes .* --only digits"):
        imported(files)
    assert_labels(imported(files, only="digits"), "{k}", 18)
    assert_labels(imported(files, only="all"), "{k}")


CLASSES = st.sampled_from(
    [PETS, ["0", "1", "2"], ["A", "B", "C"], ["car", "ship", "train"], ["犬", "猫", "鳥"]]
)


@settings(max_examples=120)
@given(
    classes=CLASSES,
    wrapper=st.sampled_from(["", "data/", "my test set/v2/"]),
    parts=st.sampled_from(
        [("", ""), ("train/", "test/"), ("Training Set/", "eval/"), ("x_train/", "x_test/")]
    ),
    group=st.sampled_from(["", "writer{half}/", "images/"]),
    where=st.sampled_from(["folder", "name", "csv", "tsv", "jsonl"]),
    name=st.sampled_from(["{n}", "IMG_{n:04}", "f{n}x"]),
    key=st.sampled_from(["{name}", "{name}.png", "{path}", "C:\\pictures\\{name}.png"]),
    header=st.booleans(),
    order=st.permutations(range(24)),
)
def test_generated_layouts(classes, wrapper, parts, group, where, name, key, header, order):
    files, records = {}, []
    for n in order:
        label, own = classes[n % 3], name.format(n=n)
        inside = {"folder": f"{label}/{own}", "name": f"{label}_{n}"}.get(where, own)
        path = f"{parts[n >= 18]}{group.format(half=n % 2)}{inside}.png"
        files[wrapper + path] = PNGS[n]
        records.append({"file": key.format(name=own, path=path), "label": label})
    if where == "jsonl":
        files[f"{wrapper}metadata.jsonl"] = "\n".join(map(json.dumps, records)).encode()
    elif where in ("csv", "tsv"):
        rows = [records[0].keys()] * header + [record.values() for record in records]
        files[f"{wrapper}list.{where}"] = table(rows, "," if where == "csv" else "\t")
    draft = imported(files)
    assert sorted(contents(draft.dataset)) == sorted(expected(labels=classes * 8))
    assert draft.skipped == []
    if parts[0]:
        held_out = {image.tobytes() for image in draft.dataset.images[draft.dataset.test]}
        assert held_out == {image.tobytes() for image in IMAGES[18:]}


def test_a_class_that_is_alone_in_its_folder_is_kept():
    files = layout("Set{half}/{k}/{n}.png", "Set9/7/{n}.png")
    assert imported(files).dataset.info.classes == ("0", "1", "2", "7")


@pytest.mark.parametrize(
    "form",
    [
        lambda text: b"My pets\n\n" + text.replace(b",", b";").replace(b"\n", b"\r\n"),
        lambda text: b",Kind,,\n" + text.replace(b"owl\n", b"owl\n,flag,flag,flag\n"),
        lambda text: text.replace(b" 1", b" 1.0E+0").replace(b" 0", " ０".encode()),
        lambda text: text + b"\nTotal,8,8,8",
    ],
)
def test_a_table_of_labels_as_people_save_it(form):
    text = form(lines("{n}.png, {hot}", "file,cat,dog,owl", ONE_HOT))
    assert_labels(imported(layout("{n}.png") | {"a.csv": text}), "{pet}")


def test_a_column_of_parts_is_kept():
    rows = [row | {"part": ["train", "val", "test"][row["n"] // 8]} for row in ROWS]
    dataset = imported(
        layout("{n}.png") | {"a.csv": lines("{n},{part},{pet}", "id,split,kind", rows)}
    ).dataset
    assert dataset.parts.tolist() == [0] * 8 + [VALIDATION] * 8 + [TEST] * 8


def test_what_a_table_leaves_in_doubt_is_reported():
    text = lines("{n}.png,{pet}", "file,label", ROWS[:22]) + b"\n21.png,owl\n22.png,n/a\n99.png,cat"
    draft = imported(layout("{n}.png") | {"a.csv": text, "labels2.csv": b"a,b\nc,d"})
    assert_labels(draft, "{pet}", 21)
    assert dict(draft.skipped) == {
        "21.png": "It has several labels.",
        "22.png": 'No label in column "label" of a.csv.',
        "23.png": 'No label in column "label" of a.csv.',
        "labels2.csv": "labels2.csv has no labels or class names that fit these pictures.",
    }
    assert draft.notes == ["a.csv names pictures that are not here: 1 of its rows."]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (layout("{part}/{n}.png"), "Nothing gives these pictures two classes"),
        (layout("training/{n}.png", "public/{n}.png"), "Nothing gives"),
        (layout("IMG_{n}.png", "DSC_{n}.png"), "Nothing gives"),
        ({"a.csv": lines("{n}.png,{pet}")}, "together with them"),
        (layout("2024010{half}_1200{n:02}.png"), "Nothing gives"),
        (layout("jpg/image_{n}.jpg") | {"imagelabels.mat": b"MATLAB 5.0"}, "is a MATLAB file"),
        (
            layout("{n}.png") | {"labels.csv": lines("x{n}y,{pet}")[:-20]},
            "labels.csv has no labels",
        ),
        (layout("{who}/{n}.png") | {"labels.csv": b"0.png,\xe9"}, "labels.csv is not UTF-8"),
    ],
)
def test_labels_are_never_made_up(files, cause):
    with pytest.raises(GlassnetError, match=cause):
        imported(files)


def test_names_of_folders_are_not_numbers():
    names = ["1", "1,000", "10,000", "1.0"] * 6
    files = {f"{name}/{n}.png": PNGS[n] for n, name in enumerate(names)}
    assert set(imported(files).dataset.info.classes) == set(names)


def test_classes_that_a_mapping_calls_alike_stay_apart():
    files = layout("{k}/{n}.png") | {"names.txt": b"0 crane\n1 crane\n2 sea lion"}
    assert imported(files).dataset.info.classes == ("crane (0)", "crane (1)", "sea lion")


def test_a_class_of_blank_pictures_is_kept(mnist):
    ink = [255 - np.kron(image[..., 0], np.ones((3, 3), np.uint8)) for image in mnist.images[:4]]
    blank = png(np.full((84, 84), 255, np.uint8))
    files = {f"ink/{n}.png": png(image) for n, image in enumerate(ink)} | {"ink/9.png": blank}
    draft = imported(
        files | {f"empty/{n}.png": blank for n in range(9)} | {"torn/1.png": b"?"}, preparation=None
    )
    info = draft.dataset.info
    assert (info.classes, info.blank_class, info.preparation) == (
        ("empty", "ink"),
        0,
        "handwriting",
    )
    assert draft.dataset.counts.sum(axis=1).tolist() == [9, 4]
    assert 'The class "torn" is left out: none of its pictures could be read.' in draft.notes
