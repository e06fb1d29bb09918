"""The film node with the real controller: one wide camera as a whole rig."""

from array import array
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import pytest
from film_support import frames_of, play_picture
from vision_support import SIZE, gym

from tioc_ros.files.points import write_points
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.timeline import PLAY, Event, read_timeline
from tioc_ros.workflows.film import film_rig_settings


def test_it_films_from_a_topic_and_obeys_the_controller(ros, tmp_path):
    from diagnostic_msgs.msg import DiagnosticArray
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from sensor_msgs.msg import CompressedImage, JointState
    from std_srvs.srv import Trigger

    from tioc_ros.nodes.messages import joint_from

    write_points(tmp_path / "points.csv", replace(gym().points(), size=SIZE))
    given = {"video.points": str(tmp_path / "points.csv"), "film.file": str(tmp_path / "film.mp4")}
    given |= {"film.height_px": 90, "film.rate_hz": 10.0, "film.look_ahead_s": 0.5, "film.fov_deg": 30.0}
    settings = film_rig_settings(Settings.of(given), Path("builtin")).given
    shots, reports = ros.collect(JointState, "film/shot"), ros.collect(DiagnosticArray, "/diagnostics")
    node = ros.start("film", settings | {"autostart": False})
    ros.start("controller", settings | {"model": "builtin"})

    def says(text):
        return any(text in one.status[0].message for one in reports[-4:] if one.status[0].name == "/film")

    def values():
        return {one.key: one.value for one in [r.status[0] for r in reports if r.status[0].name == "/film"][-1].values}

    def set_file(path):
        parameters = [Parameter("film.file", value=str(path)).to_parameter_msg()]
        return ros.call(SetParameters, "film/set_parameters", parameters=parameters).results[0].successful

    def pans_deg(last):
        return [joint_from(shot, "pan")[0] for shot in shots[-last:]]

    ros.wait_for(lambda: says("No pictures are coming"), "a complaint")
    camera, ticks = ros.publisher(CompressedImage, "image/compressed"), count()
    jpegs = [array("B", cv2.imencode(".jpg", play_picture(index))[1].tobytes()) for index in range(27)]
    ros.node.create_timer(
        0.1, lambda: camera.publish(CompressedImage(data=jpegs[2 + next(ticks) % 25 if shots else 0]))
    )
    assert ros.call(Trigger, "film/start").message == "Filming to film.mp4."
    ros.wait_for(lambda: shots and pans_deg(1)[0] > 12, "the view to turn to the play")
    assert ros.call(Trigger, "controller/home").success
    ros.wait_for(lambda: max(map(abs, pans_deg(3))) < 1, "the view to go home")
    ros.wait_for(lambda: values()["recording"] == "True", "the recording")
    assert ros.call(Trigger, "film/mark").success
    ros.wait_for(lambda: values()["marks"] == "1", "the mark")
    assert ros.call(Trigger, "film/stop").message == "Not filming."
    assert not ros.call(Trigger, "film/mark").success
    assert ros.call(Trigger, "film/start").message == "Filming to film-2.mp4."
    ros.wait_for(lambda: (tmp_path / "film-2.mp4").stat().st_size, "the second film")
    (tmp_path / "stick").write_text("no folder")
    assert set_file(tmp_path / "stick" / "film.mp4")
    assert ros.call(Trigger, "film/start").success
    ros.wait_for(lambda: says("cannot be written"), "the fault")
    assert (values()["recording"], values()["filmed_s"]) == ("False", "0.0")
    (tmp_path / "stick").unlink()
    ros.wait_for(lambda: values()["recording"] == "True", "the film to go on by itself")
    assert node.stop() == 0
    first, second = (frames_of(tmp_path / name) for name in ("film.mp4", "film-2.mp4"))
    assert first[-1].time > 2
    timeline = read_timeline(tmp_path / "film.mp4")
    assert timeline.latest[Event.ACTIVITY] == PLAY, "it is play, though the camera was sent home"
    assert [0 < one.time_s <= first[-1].time + 0.5 for one in timeline.entries if one.event is Event.MARK] == [True]
    assert second[0].time == pytest.approx(0, abs=0.05)
