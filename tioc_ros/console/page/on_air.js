// The film as it goes out, its camera, its framing and its score.
import { $, all, follow, say, send, watch } from "./link.js";

const ZOOM = 4, LEAST_SHARE = 0.005, SIDES = ["home", "away"], teams = $("teams").elements, picture = $("finder-picture");
const put = (what, text) => send("put_on_air", { what, text });
const SOURCES = { head: "On air: the PTZ camera.", wide: "On air: a part of the wide picture." };
let corner;

follow($("film-picture"), "film");
follow(picture, "wide");
for (const button of all("[data-camera]")) button.onclick = () => put("camera", button.dataset.camera);
for (const button of all("[data-framing]")) button.onclick = () => put("framing", button.dataset.framing);
for (const button of all("[data-count] button")) {
  button.onclick = () => send("count", { what: button.parentElement.dataset.count, step: Number(button.value) });
}
$("teams").onsubmit = (event) => {
  event.preventDefault();
  for (const side of SIDES) put(side, teams[side].value);
};

$("remove-board").onclick = () => put("board", "");

watch("on_air film", ({ on_air, film }) => {
  $("on-air").style.display = film ? "" : "none";
  $("monitor").classList.toggle("blind", !on_air.seen);
  say("source", on_air.seen ? SOURCES[film?.source] ?? "The film is cut from the wide picture." : "");
  $("sources").hidden = !film?.camera;
  for (const button of all("[data-camera]")) button.ariaPressed = button.dataset.camera === film?.camera;
  for (const button of all("[data-framing]")) button.ariaPressed = button.dataset.framing === on_air.framing;
  for (const side of SIDES) {
    const name = (teams[side].defaultValue = on_air[`score.${side}`] ?? "");
    say(`${side}-points`, `${name || teams[side].placeholder}: ${on_air[`score.${side}_points`] ?? 0}`);
  }
  say("period", on_air["score.period"] ? `Period ${on_air["score.period"]}` : "No period, so no points are shown");
  $("remove-board").hidden = !on_air["score.board"];
});

// On a phone the board is smaller than a finger. So a first tap enlarges its surroundings, and then the box is dragged.
function sharesAt({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

function boxTo(event) {
  const [x, y] = sharesAt(event);
  return { left: Math.min(x, corner[0]), top: Math.min(y, corner[1]), width: Math.abs(x - corner[0]), height: Math.abs(y - corner[1]) };
}

function enlarge(shares) {
  const origin = shares?.map((share) => `${100 * Math.min(Math.max((ZOOM * share - 0.5) / (ZOOM - 1), 0), 1)}%`);
  Object.assign(picture.parentElement.style, { scale: origin ? ZOOM : "", transformOrigin: origin?.join(" ") ?? "" });
  say("finder-help", origin ? "Now drag a box round it." : "Tap the scoreboard.");
  [corner, $("box").style.cssText] = [undefined, ""];
}

$("finder").onpointerdown = (event) => {
  $("finder").setPointerCapture(event.pointerId);
  if (picture.parentElement.style.scale) corner = sharesAt(event);
};
$("finder").onpointermove = (event) => {
  if (corner) for (const [side, share] of Object.entries(boxTo(event))) $("box").style[side] = `${100 * share}%`;
};
$("finder").onpointerup = (event) => {
  const box = corner && boxTo(event);
  if (box && Math.min(box.width, box.height) > LEAST_SHARE) put("board", Object.values(box).map((share) => share.toFixed(4)).join(" "));
  enlarge(corner ? undefined : sharesAt(event));
};
enlarge();
