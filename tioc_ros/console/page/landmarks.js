// Tapping the landmarks. A finger hides what it touches, so a magnifier shows the place, and sliding moves it slowly.
import { $, dots, follow, say, send, state, watch } from "./link.js";

const ZOOM = 4, MAGNIFIER_PX = 140, PLAN_MARGIN = 0.06, DOUBLE_TAP_MS = 350, FINGER_PX = 12;
let press, placed;

/** Return the picture's pixel for this event. Whole numbers are the pixels' centres. */
function pixelAt({ clientX, clientY }) {
  const box = $("still").getBoundingClientRect(), scale = state.landmarks.size[0] / box.width;
  const [x, y] = press ? [press.clientX + (clientX - press.clientX) / ZOOM, press.clientY + (clientY - press.clientY) / ZOOM]
    : [clientX, clientY];
  return [(x - box.left) * scale - 0.5, (y - box.top) * scale - 0.5];
}

function magnify(event) {
  const glass = $("magnifier"), pen = glass.getContext("2d"), side = glass.width, [u, v] = pixelAt(event);
  const span = (MAGNIFIER_PX / ZOOM) * (state.landmarks.size[0] / $("still").width);
  pen.clearRect(0, 0, side, side);
  pen.drawImage($("still"), u + 0.5 - span / 2, v + 0.5 - span / 2, span, span, 0, 0, side, side);
  pen.fillStyle = "#ff2bd6";
  pen.fillRect(side / 2 - 1, 0, 2, side);
  pen.fillRect(0, side / 2 - 1, side, 2);
  const above = event.clientY - MAGNIFIER_PX - 40;
  glass.style.left = `${Math.max(0, Math.min(event.clientX - MAGNIFIER_PX / 2, innerWidth - MAGNIFIER_PX))}px`;
  glass.style.top = `${above >= 0 ? above : event.clientY + 60}px`;
  glass.hidden = false;
}

function letGo() {
  press = undefined;
  $("magnifier").hidden = true;
}

follow($("still"), "still");
$("canvas").onpointerdown = (event) => {
  if (!event.isPrimary || event.button || !$("still").naturalWidth) return;
  $("canvas").setPointerCapture(event.pointerId);
  magnify((press = event));
};
$("canvas").onpointermove = (event) => event.isPrimary && (press || event.pointerType === "mouse") && magnify(event);
$("canvas").onpointerup = (event) => {
  if (event.pointerId !== press?.pointerId) return;
  const [u_px, v_px] = pixelAt(event);
  // The second half of a double tap would put the next landmark in the same place.
  const isRepeat = placed && press.timeStamp - placed.timeStamp < DOUBLE_TAP_MS && Math.hypot(press.x - placed.x, press.y - placed.y) < FINGER_PX;
  if (!isRepeat) send("place", { index: state.landmarks.asking, u_px, v_px });
  placed = event;
  letGo();
};
$("canvas").onpointercancel = $("canvas").onpointerleave = letGo;
$("canvas").oncontextmenu = (event) => event.preventDefault();
$("hidden-mark").onclick = () => send("choose", { index: state.landmarks.asking + 1 });
document.querySelector("[data-do=close_landmarks]").addEventListener("click", (event) => {
  if (state.landmarks.can_undo && !confirm("Leave without saving these landmarks?")) event.stopImmediatePropagation();
}, true);
$("plan").onclick = ({ clientX, clientY }) => {
  const at = new DOMPoint(clientX, clientY).matrixTransform($("plan-lines").getScreenCTM().inverse());
  const distances = state.landmarks.all.map(([, [x, y]]) => Math.hypot(x - at.x, y - at.y));
  send("choose", { index: distances.indexOf(Math.min(...distances)) });
};

watch("landmarks online", ({ landmarks, online }) => {
  if (!landmarks) return;
  const { size, court_m: [length, width], plan, all, asking, taps, wrong, lines, advice, usable, enough, can_undo } = landmarks;
  const margin = PLAN_MARGIN * length, pixels = (some) => dots(some.map((tap) => tap.slice(1)));
  $("plan").setAttribute("viewBox", `${-margin} ${-width - margin} ${length + 2 * margin} ${width + 2 * margin}`);
  $("marks").setAttribute("viewBox", `-0.5 -0.5 ${size.join(" ")}`);
  const paths = {
    "plan-lines": plan, "plan-done": dots(taps.map(([index]) => all[index][1])), "plan-asked": dots([all[asking][1]]),
    lines, taps: pixels(taps), wrong: pixels(taps.filter(([index]) => wrong.includes(index))),
  };
  for (const [id, path] of Object.entries(paths)) $(id).setAttribute("d", path);
  say("prompt", online ? `${enough ? "Save, or tap" : "Tap"} the ${all[asking][0]}` : "No connection. Check the Wi-Fi; trying again.");
  say("advice", advice);
  $("undo").disabled = !can_undo;
  $("save-landmarks").disabled = !usable;
});
