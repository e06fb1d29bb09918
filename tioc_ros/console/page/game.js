// Game night: the picture, the modes, the arrows, the saved shots and the film.
import { $, all, clock, dots, element, fill, follow, offer, say, send, watch } from "./link.js";
import { makePad } from "./pad.js";

const BUTTON_OF = { tracking: "auto", idle: "auto", empty: "auto", stale: "auto" };

makePad($("pad"));
follow($("wide"), "wide");
for (const button of all("[data-mode]")) button.onclick = () => send("mode", { mode: button.dataset.mode });
$("save-shot").onsubmit = (event) => {
  event.preventDefault();
  send("save_shot", { name: event.target.elements.name.value });
  event.target.reset();
};

watch("court has_picture", ({ court, has_picture }) => {
  $("stage").classList.toggle("blind", !has_picture && !court?.lines);
  if (court) $("scene").setAttribute("viewBox", `0 0 ${court.size.join(" ")}`);
  $("court").setAttribute("d", court?.lines ?? "");
});

watch("scene", ({ scene }) => {
  for (const name of ["shot", "cut"]) $(name).setAttribute("d", scene?.[name] ?? "");
  $("cut-key").hidden = !scene?.cut;
  for (const name of ["people", "ball"]) $(name).setAttribute("d", dots(scene?.[name] ?? []));
});

watch("mode axes", ({ mode, axes }) => {
  const enable = (selector, can) => all(selector).forEach((button) => (button.disabled = mode === null || !can));
  enable("#modes button, #pad button", true);
  enable("#pad .up, #pad .down", axes.includes("tilt_deg"));
  enable("#pad .in, #pad .out, [data-mode=wide]", axes.includes("fov_deg"));
  for (const button of all("[data-mode]")) button.ariaPressed = button.dataset.mode === (BUTTON_OF[mode] ?? mode);
});

watch("shots", ({ shots }) => {
  const button = (action, name, text) => offer(element("button", {}, text), action, { name });
  fill("shots", shots.map((name) => button("go_to_shot", name, name)));
  fill("saved", shots.map((name) => element("li", {}, name, button("remove_shot", name, "Remove"))));
});

watch("film", ({ film }) => {
  $("film").hidden = !film;
  if (!film) return;
  const { wanted, recording, streaming } = film;
  say("film-file", !wanted.file ? "● Record" : recording ? `■ Stop recording ${clock(film.filmed_s)}` : "■ Not recording yet: cancel");
  say("film-stream", !wanted.stream ? "Go live" : streaming ? "■ Live: stop the stream" : "■ Connecting…");
  offer($("film-file"), "record", { on: !wanted.file }).className = wanted.file && recording ? "running" : "";
  offer($("film-stream"), "go_live", { on: !wanted.stream }).className = wanted.stream && streaming ? "running" : "";
  $("film-stream").hidden = !film.can_stream;
  say("mark", film.marks ? `★ Mark the last 15 s (${film.marks} so far)` : "★ Mark the last 15 s");
  $("mark").disabled = !recording;
});

watch("hours_left", ({ hours_left: hours }) => {
  const room = hours < 1 ? `${Math.round(60 * hours)} min` : `${hours < 10 ? hours : Math.floor(hours)} h`;
  say("hours-left", hours === null ? "" : hours ? `The disk has room for at least ${room} of film.` : "The disk is nearly full.");
  $("hours-left").className = hours < 2 ? "problem" : "faint";
});
