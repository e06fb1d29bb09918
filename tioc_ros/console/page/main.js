// The frame: the health light, the tabs, and the progress of long work.
import { $, all, connect, element, notify, offer, say, send, state, update, watch } from "./link.js";
import "./game.js";
import "./on_air.js";
import "./films.js";
import "./teach.js";
import "./ball.js";
import "./set_up.js";
import "./landmarks.js";

for (const button of all("[data-do]")) button.onclick = () => send(button.dataset.do);
for (const button of all("[data-tab]")) button.onclick = () => update({ tab: (sessionStorage.tab = button.dataset.tab) });

watch("online health landmarks", ({ online, health, alone, saved, landmarks }) => {
  let [level, text] = online ? health ?? ["wait", ""] : ["bad", "No connection. Check the Wi-Fi; trying again."];
  if (alone && !landmarks) [level, text] = saved ? ["good", "Saved. You can close this page."] : ["wait", "Nothing was saved."];
  $("health").dataset.level = level;
  say("health", text);
  document.body.classList.toggle("offline", !online);
  document.querySelector("main").inert = !online;
});

watch("undo online", ({ undo, online }) => {
  if (undo) notify("");
  $("undo-bar").hidden = !(undo && online);
  say("undo-done", undo?.done ?? "");
  offer($("take-back"), "take_back", { offer: undo?.offer });
});

watch("refusal", ({ refusal }) => refusal && notify(refusal));

watch("online tab landmarks", ({ set_up, landmarks, alone }) => {
  if (!state.online) return;
  state.tab ??= set_up && Object.values(set_up.done).includes(false) ? "set-up" : (set_up && sessionStorage.tab) || "game";
  const tab = landmarks && (alone || state.tab === "set-up") ? "landmarks" : alone ? "" : state.tab;
  $("tabs").hidden = !set_up;
  document.querySelector("header").hidden = tab === "landmarks";
  $("live").hidden = !["game", "teach"].includes(tab);
  for (const name of ["films", "set-up", "landmarks"]) $(name).hidden = tab !== name;
  for (const part of all("[data-in]")) part.hidden = part.dataset.in !== tab;
  for (const button of all("nav button")) button.ariaCurrent = button.dataset.tab === tab;
});

watch("job outcome aiming_at", ({ job, outcome, aiming_at }) => {
  for (const button of all("[data-idle]")) button.disabled = Boolean(job);
  for (const place of all("[data-job]")) {
    if (place.dataset.job !== job?.name) {
      const { failure, notes } = place.dataset.job === outcome?.name ? outcome : { notes: [] };
      place.replaceChildren(...notes.map((note) => element("p", { className: "faint" }, note)));
      if (failure) place.append(element("p", { className: "problem", role: "alert" }, failure));
      continue;
    }
    if (!place.querySelector("progress")) {
      place.replaceChildren(element("p"), element("progress"), element("button", { onclick: () => send("stop") }, "Stop"));
    }
    const [stage, bar] = place.children;
    stage.textContent = `${job.stage}…`;
    stage.hidden = bar.hidden = Boolean(aiming_at);
    if (job.done === null) bar.removeAttribute("value");
    else bar.value = job.done;
  }
});

connect();
