import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import GlassnetError, RunConfig, preset
from engine.training.presets import PRESETS, read_config

anything = st.one_of(st.none(), st.integers(), st.floats(), st.text(), st.lists(st.integers()))


@given(st.dictionaries(st.sampled_from([*RunConfig.model_fields, "typo"]), anything, max_size=2))
def test_any_settings_are_refused_by_name_or_survive_a_round_trip(changes):
    try:
        config = RunConfig().replace(**changes)
    except GlassnetError as error:
        labels = {name: field.title or name for name, field in RunConfig.model_fields.items()}
        assert any(labels.get(name, name) in str(error) for name in changes)
    else:
        assert RunConfig.model_validate_json(config.model_dump_json()) == config


def test_the_timed_presets_keep_their_networks_and_batches():
    fixed = {
        "linear": (7_850, 128),
        "classic-mlp": (238_510, 1000),
        "mlp": (235_146, 128),
        "lenet": (61_706, 32),
        "keras-convnet": (34_826, 128),
    }
    found = {
        n: (preset(n).network((28, 28, 1), 10).trainable, preset(n).batch_size) for n in PRESETS
    }
    assert fixed.items() <= found.items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_builds_on_its_preset(tmp_path, encoding):
    path = tmp_path / "config.json"
    path.write_text('{"preset": "lenet",\r\n "optimizer": "RMSprop"}', encoding)
    assert read_config(path) == preset("lenet", optimizer="rmsprop")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not a JSON"), ("[1]", "in braces"), ('{"epoch": 1}', 'no setting "epoch"')],
)
def test_a_bad_config_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(GlassnetError, match=cause):
        read_config(tmp_path / "config.json")
