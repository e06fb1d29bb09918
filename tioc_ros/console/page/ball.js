// The ball: what it has learned, and a still picture, enlarged, in which to tap it.
import { $, follow, say, send, watch } from "./link.js";

const ZOOM = 2.5, still = $("ball-still"), box = $("ball-box");
let isCentred = false;

follow($("ball-examples"), "ball-examples");
follow(still, "ball-still");

function showTapping(isOn) {
  $("ball-tapping").hidden = $("ball-done").hidden = !isOn;
  say("show-ball", isOn ? "Another picture" : "Show it the ball");
  if (isOn) send("ball_picture");
}

showTapping(false);
$("show-ball").onclick = () => showTapping(true);
$("ball-done").onclick = () => showTapping(false);
still.addEventListener("load", () => {
  still.style.width = `${ZOOM * still.naturalWidth}px`;
  if (!isCentred) box.scrollTo((box.scrollWidth - box.clientWidth) / 2, 0.55 * box.scrollHeight - box.clientHeight / 2);
  isCentred = true;
});
still.onclick = ({ offsetX, offsetY }) => {
  const picture = Number(still.currentSrc.split("?")[1]);
  send("tap_ball", { picture, across: offsetX / still.width, down: offsetY / still.height });
};

watch("ball", ({ ball }) => {
  $("ball-card").hidden = !ball;
  if (!ball) return;
  say("ball-text", ball.text);
  say("ball-help", `Slide to the ball and tap its middle, in about ten pictures. So far: ${ball.taps}.`);
  $("ball-known").hidden = !ball.learned;
});
