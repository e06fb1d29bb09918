"""A film's timeline and chapters, and cutting by it."""

import hashlib
import shutil
from contextlib import closing

import av
import numpy as np
import pytest
from film_support import beep, claps_in

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.recording import Frame
from tioc_ros.cli.main import main
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.film.play_watch import PlayWatch
from tioc_ros.video.saving import LiveFile
from tioc_ros.video.timeline import HEADER, PAUSE, PLAY, Entry, Event, Timeline, read_timeline, timeline_path
from tioc_ros.video.writing import FileOutput, FilmWriter

RATE_HZ = 5
TEAM = '<b>"Åsa"\n../x'


def film_seconds(writer, seconds, pauses=(), marks=()):
    """Each second has a grey of its own, and starts with a flash and a beep."""
    for second in seconds:
        writer.note(Event.HOME, TEAM)
        writer.note(Event.ACTIVITY, PAUSE if any(second in pause for pause in pauses) else PLAY)
        if second in marks:
            writer.note(Event.MARK)
        for index in range(RATE_HZ):
            luma = second % 200 if index else 255
            writer.add_picture(av.VideoFrame.from_ndarray(np.full((48, 32), luma, np.uint8), "yuv420p"))
            writer.add_sound(second + index / RATE_HZ, beep(48_000 // RATE_HZ, not index, 48_000))


def watched(path):
    """Return the seconds of the game that it shows, its chapters, and the worst error of its sound, played on."""
    with av.open(path) as container:
        chapters = [(one["metadata"]["title"], one["start"] * float(one["time_base"])) for one in container.chapters()]
        frames = list(container.decode(container.streams.video[0], container.streams.audio[0]))
    pictures = [one for one in frames if isinstance(one, av.VideoFrame)]
    assert np.diff([one.time for one in pictures]) == pytest.approx(1 / RATE_HZ, abs=2e-3)
    sounds = [one for one in frames if isinstance(one, av.AudioFrame)]
    sound = np.concatenate([one.to_ndarray()[0] for one in sounds])
    loud_s = np.flatnonzero(abs(sound) > 0.15) / 48_000 + sounds[0].time
    beeps_s, flashes_s = loud_s[np.diff(loud_s, prepend=-1) > 0.5], claps_in(pictures)[0]
    late_s = max(abs(beeps_s - flash_s).min() for flash_s in flashes_s)
    greys = [round(one.to_ndarray().mean()) for one in pictures]
    return [grey for grey in greys if grey < 240][:: RATE_HZ - 1], chapters, late_s


def packets(path):
    with av.open(path) as container:
        return {hashlib.sha1(bytes(one)).digest() for one in container.demux(video=0)}


def cut(film, how, out):
    return main(["cut", str(film), how, "--out", str(out)])


@pytest.fixture(scope="module", params=["live.mp4", "crashed.mp4", "crashed.mkv", "file.mp4", "file.mkv"])
def game(request, tmp_path_factory):
    path, is_live = tmp_path_factory.mktemp("game") / request.param, "file" not in request.param
    output = LiveFile(path) if is_live else FileOutput(path, {})
    with closing(FilmWriter([output], RATE_HZ, True, is_live)) as writer:
        output.timeline = writer.timeline
        film_seconds(writer, range(130), [range(30), range(40, 55), range(60, 100)], [21, 111, 113])
        if "crashed" in path.name:
            path = shutil.copy(path, path.with_stem("copy"))
            timeline_path(path).write_text(timeline_path(output.path).read_text() + '{"time_s": 12')
        elif not is_live:
            timeline_path(path).write_text(writer.timeline.text())
            output.set_chapters(writer.timeline.chapters(130), 130)
    return path


def test_a_film_has_its_timeline_and_chapters(game):
    assert read_timeline(game).latest[Event.HOME] == TEAM
    chapters = [
        ("Pause", 0),
        ("Mark 1", 6),
        ("Play 1", 25),
        ("Pause", 63),
        ("Play 2", 95),
        ("Mark 2", 96),
        ("Mark 3", 98),
    ]
    assert watched(game)[1] == (
        [] if game.stem == "copy" else [(one, pytest.approx(at, abs=0.1)) for one, at in chapters]
    )


@pytest.mark.parametrize(
    ("how", "spans"), [("--play-only", [(25, 63), (95, 120)]), ("--marks", [(6, 24), (96, 116)])], ids=["play", "marks"]
)
def test_a_cut_copies_the_pieces_with_the_sound_in_step(game, how, spans, tmp_path):
    out = tmp_path / "short.mp4"
    assert cut(game, how, out) == 0
    seconds, chapters, late_s = watched(out)
    assert {second for span in spans for second in range(*span)} <= set(seconds)
    assert not [one for one in seconds if one < spans[0][0] - 4 or spans[0][1] + 4 < one < spans[1][0] - 4]
    assert sum(end - start for start, end in spans) <= len(seconds) <= (80 if how == "--play-only" else 47)
    assert late_s < 0.02
    assert [title for title, _ in chapters][:2] == [f"{how[2:6].title()} {number}" for number in (1, 2)]
    assert packets(out) <= packets(game)
    assert read_timeline(out).latest == {Event.HOME: TEAM}


def test_the_sound_does_not_drift_over_many_joins(tmp_path):
    file = LiveFile(tmp_path / "film.mp4")
    with closing(FilmWriter([file], RATE_HZ, True, True)) as writer:
        file.timeline = writer.timeline
        film_seconds(writer, range(140), marks=range(14, 140, 22))
    assert cut(file.path, "--marks", tmp_path / "marks.mp4") == 0
    _, chapters, late_s = watched(tmp_path / "marks.mp4")
    assert (len(chapters), late_s) == (6, pytest.approx(0, abs=0.015))


def test_a_file_that_starts_later_gets_its_own_part_of_the_timeline(tmp_path):
    with closing(FilmWriter([], RATE_HZ, True, True)) as writer:
        film_seconds(writer, range(10), [range(4, 12)], [5])
        writer.add_output(file := LiveFile(tmp_path / "film.mp4"))
        file.timeline = writer.timeline
        film_seconds(writer, range(10, 30), [range(4, 22)], [29])
    entries = read_timeline(file.path).entries
    assert [one.text for one in entries] == [TEAM, PAUSE, PLAY, ""]
    with av.open(file.path) as container:
        start_s = 30 - container.streams.video[0].frames / RATE_HZ
    assert [one.time_s for one in entries] == pytest.approx([0, 0, 22 - start_s, 29 - start_s])


@pytest.mark.parametrize("game", ["live.mp4"], indirect=True)
def test_a_cut_replaces_nothing_and_says_why_it_cannot_be_made(game, tmp_path, capsys):
    def refusal(how="--play-only", out=tmp_path / "out.mp4"):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert cut(film, how, out) == 1
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return capsys.readouterr().err

    shutil.copy(game, film := tmp_path / "film.mp4")
    assert "Only films from version 0.3 on" in refusal()
    for content, words in [
        ("", "not a timeline"),
        (HEADER + '{"time_s": NaN, "event": "mark", "text": ""}\n', "line 2 is damaged"),
        (HEADER + "[]\n", "line 2 is damaged"),
        (HEADER, "a cut already"),
        (Timeline([Entry(0, Event.ACTIVITY, PAUSE)]).text(), "no play was seen"),
    ]:
        timeline_path(film).write_text(content)
        assert words in refusal()
    assert "nothing in it was marked" in refusal("--marks")
    shutil.copy(timeline_path(game), timeline_path(film))
    assert "exists already" in refusal(out=film)
    assert "exists already" in refusal(out=shutil.copy(game, tmp_path / "other.mp4"))


def standing(places_m):
    return lambda time_s: np.array(places_m, float)


def warming_up(time_s):
    turn = time_s + np.arange(16)
    return np.column_stack([np.tile([5, 23], 8) + 2.5 * np.cos(turn), 7.5 + 2.5 * np.sin(turn)])


FREE_THROW = [(5.8, 7.6), (2, 5), (3, 5), (4, 5), (2, 10.2), (3, 10.2), (9, 4), (9, 11), (10, 7), (12, 8)]
HUDDLES = [(x + index % 3, 13 + index // 3) for x in (7, 19) for index in range(5)]


@pytest.mark.parametrize(
    ("people_m", "is_play"),
    [
        (standing(FREE_THROW), True),
        (standing(FREE_THROW[:3]), True),
        (None, True),
        (standing([*HUDDLES, (6, 7), (22, 7)]), False),
        (standing(np.empty((0, 2))), False),
        (warming_up, False),
    ],
    ids=["free throw", "free throw with most unseen", "no picture", "time-out", "empty", "warm-up"],
)
def test_only_a_sure_pause_is_one(people_m, is_play):
    model, random = read_model(BUILTIN), np.random.default_rng(0)
    settings, play = model.resolve({}), simulate_play(0, 20, 10.0)
    watch, answers = PlayWatch(model.learned.predictor(model, settings), settings.court), []
    for time_s, places_m in zip(play.time_s, play.people_m, strict=True):
        watch.see(Frame(time_s, np.column_stack([places_m, np.ones(len(places_m))])))
        assert watch.is_play(time_s)
    for time_s in play.time_s[-1] + np.arange(1, 600) / 10:
        if people_m:
            places_m = people_m(time_s) + random.normal(0, 0.05, people_m(time_s).shape)
            watch.see(Frame(time_s, np.column_stack([places_m, np.ones(len(places_m))])))
        answers.append(watch.is_play(time_s))
    assert set(answers[0 if is_play else 100 :]) == {is_play}
