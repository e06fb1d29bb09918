"""The report in real Chromium."""

import re
from dataclasses import replace

import numpy as np
import pytest
from browser_support import CUT_OFF

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import BallCandidates, Track
from tioc_ros.evaluation.report.page import write_report
from tioc_ros.workflows.evaluate import evaluate

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
NAME = '<script>alert("$x")</script>{0}_' + "a_long_name_" * 6
EPOCH_S = 1768680040.5
A4_PX = 703  # 210 mm, less the margins.


@pytest.fixture(scope="module")
def report(tmp_path_factory, live_model):
    """Three sequences stamped since 1970. The robot is 38 degrees off, 3 s into the second."""
    game = simulate_game(1, 3, 300, 10.0)
    time_s, robot_deg = game.pan.time_s + EPOCH_S, game.pan.pan_deg.copy()
    worst = np.flatnonzero(np.diff(time_s) > 1)[0] + 31
    robot_deg[worst] += 38
    ball = BallCandidates.from_frames(time_s, [np.array([[14.0, 7, np.nan, 1]])] * len(time_s))
    players, pan = replace(game.players, time_s=time_s), replace(game.pan, time_s=time_s)
    game = replace(game, name=NAME, players=players, pan=pan, ball=ball)
    folder = tmp_path_factory.mktemp("report")
    paths = [folder / NAME.replace("/", ""), folder / "other.npz"]
    write_report(folder, evaluate([live_model] * 2, [game], {}, [Track(time_s, robot_deg)], paths))
    return (folder / "report.html").as_uri(), f"0:{time_s[worst] - EPOCH_S:04.1f}"


@pytest.fixture
def page(browser, report):
    page, messages = browser.new_page(viewport={"width": 360, "height": 740}, has_touch=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: messages.append(message))
    page.goto(report[0])
    yield page
    page.close()
    assert not messages


def test_nothing_is_cut_off_on_a_phone_a_tablet_or_paper(page):
    assert page.locator("#verdict h2").bounding_box()["y"] < 600
    assert "the ball is in the picture" in page.locator(".headlines").inner_text()
    page.select_option("#beside", label="regression")
    for media, width in (("screen", 360), ("screen", 710), ("screen", 1280), ("print", A4_PX)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate(CUT_OFF) == []
        assert page.get_by_text("limits.max_speed_deg_s").is_visible()


def test_the_page_follows_the_theme_but_prints_dark_on_white(page):
    def ink(**media):
        page.emulate_media(**media)
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.querySelector('.person')).fill"))[0])

    assert ink(color_scheme="light") == ink(color_scheme="dark", media="print") < 60
    assert ink(color_scheme="dark", media="screen") > 200


def test_show_goes_to_the_controllers_worst_moment_on_the_same_clock(page, report):
    page.select_option("#method", label="regConst")
    buttons = page.get_by_role("button", name="Show")
    assert len(set(buttons.all_inner_texts())) == buttons.count()
    assert buttons.first.inner_text() == f"Show {report[1]} of {NAME}"
    buttons.first.click()
    assert page.locator("#clock").inner_text() == f"{report[1]} of {NAME}"
    assert page.input_value("#sequence") == "1"
    operator, robot, *others = page.locator("#key li").all_inner_texts()
    assert robot.startswith("controller (live) <script>") and others == ["person", "ball"]
    assert float(robot.split()[-1][:-1]) - float(operator.split()[-1][:-1]) == pytest.approx(38, abs=0.2)

    def along_axis(pattern, place):
        labels = [one for one in page.locator("#errors text").all() if re.fullmatch(pattern, one.text_content())]
        values = [int(re.findall(r"\d+", one.text_content())[-1]) for one in labels]
        places = [float(one.get_attribute("xy"[pattern[-1] == "°"])[:-1]) for one in labels]
        return np.polyval(np.polyfit(places, values, 1), place)

    curve = np.array(page.locator("#errors polyline").get_attribute("points").split(","), float).reshape(-1, 2)
    across, down = curve[curve[:, 1].argmin()]
    assert along_axis(r"\d+°", down) == pytest.approx(38, abs=0.2)
    assert along_axis(r"0:\d\d", across) == pytest.approx(float(report[1][2:]), abs=0.1)


def test_sequences_switch_and_two_methods_show_together(page):
    page.select_option("#sequence", index=2)
    page.select_option("#beside", label="floor (offline)")
    assert page.locator("#clock").inner_text().startswith("1:")
    assert [page.locator(one).count() for one in ("#court polygon", "#pans polyline", "#errors polyline")] == [3, 3, 2]
    assert page.locator("#court .person").count() > 5 and page.locator("#court .ball").count() == 1


def test_a_finger_that_scrolls_leaves_the_replay_alone_and_a_tap_moves_it(page):
    chart, session = page.locator("#errors"), page.context.new_cdp_session(page)
    chart.scroll_into_view_if_needed()
    box, before = chart.bounding_box(), page.locator("#clock").inner_text()
    for kind, down in (("touchStart", 60), ("touchMove", 50), ("touchMove", 0), ("touchCancel", None)):
        points = [] if down is None else [{"x": box["x"] + 150, "y": box["y"] + down}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert page.locator("#clock").inner_text() == before
    chart.tap()
    playwright.expect(page.locator("#clock")).not_to_have_text(before)


def test_playing_runs_through_the_sequences_and_is_silent_to_a_screen_reader(page):
    assert page.locator("output, [role=status], [role=alert], [aria-live=polite]").count() == 0
    page.locator("#scrub").press("End")
    said = page.get_attribute("#scrub", "aria-valuetext")
    page.click("#play")
    playwright.expect(page.locator("#sequence")).not_to_have_value("0", timeout=60_000)
    assert page.get_attribute("#scrub", "aria-valuetext") == said
    page.get_by_role("button", name="Pause").click()
    assert page.locator("#clock").inner_text().startswith(page.get_attribute("#scrub", "aria-valuetext"))


def test_holding_the_slider_at_its_end_stays_in_the_sequence(page):
    page.click("#play")
    box = page.locator("#scrub").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 1, box["y"] + box["height"] / 2)
    page.mouse.down()
    for _ in range(4):
        page.evaluate("new Promise(requestAnimationFrame)")
    assert page.input_value("#sequence") == "0"
    assert float(page.input_value("#scrub")) == pytest.approx(float(page.get_attribute("#scrub", "max")), abs=0.11)


def test_after_back_the_menus_say_what_is_shown(page):
    page.select_option("#sequence", index=2)
    page.select_option("#method", label="regConst")
    page.goto("about:blank")
    page.go_back()
    assert page.locator("#key li").nth(1).inner_text().startswith(page.locator("#method :checked").text_content())
    assert page.locator("#clock").inner_text().startswith("0:") == (page.input_value("#sequence") == "0")


def test_a_method_is_never_compared_with_itself(page):
    robot = page.input_value("#method")
    page.select_option("#method", label="regConst")
    page.select_option("#beside", robot)
    page.get_by_role("button", name="Show").first.click()
    assert (page.input_value("#beside"), page.locator("#court polygon").count()) == ("", 2)
    assert page.locator("#beside option:disabled").get_attribute("value") == robot


def test_on_a_phone_play_and_the_court_are_on_the_screen_together(page):
    page.set_viewport_size({"width": 360, "height": 600})
    page.get_by_role("button", name="Show").first.click()
    play, court = (page.locator(one).bounding_box() for one in ("#play", "#court"))
    assert court["y"] > 0 and court["y"] + court["height"] <= play["y"] <= 600 - play["height"]
