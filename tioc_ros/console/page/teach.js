// Teach: record a lesson, train, read the verdict, and choose the model.
import { $, clock, element, fill, offer, say, send, state, watch } from "./link.js";

const row = (text, verb, action, name) => element("li", {}, text, offer(element("button", {}, verb), action, { name }));

// The tick follows the console's state, which may refuse the change.
$("keep").onclick = (event) => {
  event.preventDefault();
  send("keep_games", { on: !state.set_up.keeps_games });
};

watch("teach set_up", ({ teach, set_up: { keeps_games } }) => {
  const { recording, recorded_s, lessons, models, model } = teach;
  $("keep").checked = keeps_games;
  say("keeping-problem", teach.keeping_problem);
  say("lesson-help", recording ? "Follow the play with the arrows, a joystick or the camera's remote."
    : "Film a few minutes of play yourself, and it learns your way.");
  $("cut-short").hidden = !teach.cut_short;
  say("record", !recording ? "Record a lesson" : recorded_s === null ? "Starting…" : `■ End the lesson ${clock(recorded_s)}`);
  offer($("record"), recording ? "end_lesson" : "start_lesson");
  $("record").className = recording ? "running" : lessons.length ? "" : "primary";
  Object.assign($("train"), { hidden: recording || !(lessons.length || keeps_games), className: models.length ? "" : "primary" });
  say("verdict", teach.verdict && `The newest model: ${teach.verdict}`);
  fill("lessons", lessons.map(([name, date]) => row(`Lesson of ${date}`, "Discard", "discard_lesson", name)));
  const choices = [...models.map(([name, date]) => [name, `Model of ${date}`]), ["", "Built-in model"]];
  fill("models", choices.map(([name, text]) =>
    name === model ? element("li", {}, text, element("b", {}, "In use")) : row(text, "Use", "use_model", name)));
});
