from engine.data.catalog import outline
from engine.lessons.exercises import EXERCISES
from engine.lessons.experiments import EXPERIMENTS
from pages.components.learn.chapters import CHAPTERS, EXPERIMENT
from pages.components.state.address import from_query, to_query


def test_every_exercise_and_experiment_is_in_one_chapter():
    offered = [name for chapter in CHAPTERS.values() for name in chapter.exercises]
    assert offered == list(EXERCISES)
    lessons = [name for chapter in CHAPTERS.values() for name in chapter.lessons]
    assert len(set(lessons)) == len(lessons)
    titles = {name.removeprefix(EXPERIMENT) for name in lessons if name.startswith(EXPERIMENT)}
    assert titles == set(EXPERIMENTS)


def test_each_chapter_gives_train_settings_that_work_and_fit_in_a_link():
    for chapter in CHAPTERS.values():
        for challenge in (chapter.challenge, *chapter.own_challenges.values()):
            config = challenge.settings()
            assert config.network(*outline(config.dataset)).trainable > 0
            assert from_query(to_query(config)) == (config, [])
