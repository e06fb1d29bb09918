// Set-up. The first step that is not done is the one that is open.
import { $, all, element, follow, say, send, state, watch } from "./link.js";
import { makePad } from "./pad.js";

const [sport, cameras, head] = ["sport", "cameras", "head"].map((id) => $(id).elements);
let chosen, submitted, drawn;

function onSubmit(id, act) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    act(Object.fromEntries(new FormData(event.target)));
    submitted = id;
  };
}

function openNextStep() {
  const next = Object.keys(state.set_up.done).find((name) => !state.set_up.done[name]) ?? "check";
  for (const step of all(".step")) {
    const name = step.id.replace("step-", ""), hasNews = state.outcome?.name === name && (state.outcome.failure || state.outcome.notes.length);
    step.open = Boolean(hasNews) || name === (state.job?.name ?? next);
  }
}

function chooseSport(name) {
  const standards = state.set_up.standards[(chosen = name)], size = state.set_up.sizes[name] ?? standards[0].slice(1);
  for (const button of $("sports").children) button.ariaPressed = button.textContent === name;
  const options = standards.map(([rules, ...sides]) => new Option(rules.toUpperCase().replace("-", " "), sides.join()));
  $("standard").replaceChildren(...options, new Option("Another size", ""));
  [sport.length_m.value, sport.width_m.value] = size;
  showStandard();
}

function showStandard() {
  $("standard").value = `${sport.length_m.value},${sport.width_m.value}`;
  if ($("standard").selectedIndex < 0) $("standard").value = "";
}

function showKind() {
  $("ptz").hidden = !cameras.kind.value;
  $("user").hidden = !cameras.kind.value.startsWith("onvif");
}

$("standard").onchange = ({ target }) => target.value && ([sport.length_m.value, sport.width_m.value] = target.value.split(","));
sport.length_m.oninput = sport.width_m.oninput = showStandard;
cameras.kind.onchange = showKind;
onSubmit("sport", (form) => send("choose_sport", { sport: chosen, length_m: Number(form.length_m), width_m: Number(form.width_m) }));
onSubmit("cameras", (form) => send("set_cameras", form));
onSubmit("looking", () => send("calibrate_by_looking"));
onSubmit("head", (form) => send("calibrate_head", {
  x_m: Number(form.x_m), y_m: -Number(form.back_m), wide_deg: Number(form.wide_deg), tele_deg: Number(form.tele_deg),
}));
onSubmit("stream", (form) => {
  const removes = !form.address.trim() && !form.key.trim();
  if (!removes || (state.set_up.stream && confirm("Remove the stream's address and key?"))) send("set_stream", form);
});
makePad($("aim-pad"), 4);
follow($("head-picture"), "head");

// What was typed stays until it is accepted: through a refusal, and through a lost connection.
watch("set_up applied", ({ set_up, applied }) => {
  const now = JSON.stringify([set_up, submitted && applied]), before = JSON.stringify([drawn?.set_up, submitted && drawn?.applied]);
  drawn = { set_up, applied };
  if (now === before) return;
  submitted = undefined;
  const sports = Object.keys(set_up.standards);
  $("sports").replaceChildren(...sports.map((name) => element("button", { type: "button", onclick: () => chooseSport(name) }, name)));
  chooseSport(set_up.sport || sports[0]);
  say("sport-name", set_up.sport);
  say("stream-name", set_up.stream);
  $("cameras").reset();
  $("stream").reset();
  cameras.wide.placeholder = set_up.simulated ? "Simulated" : set_up.wide || "rtsp://USER@CAMERA/stream";
  cameras.picture.placeholder = set_up.head_picture || "rtsp://USER@CAMERA/stream";
  ["wide_password", "password", "picture_password"].forEach((name, index) => {
    cameras[name].placeholder = set_up.has_password[index] ? "Kept for the same address" : "";
  });
  $("see-landmarks").hidden = !set_up.done.landmarks;
  cameras.kind.value = set_up.head?.kind ?? (set_up.done.cameras ? "" : "visca+udp");
  for (const name of ["host", "user"]) cameras[name].value = set_up.head?.[name] ?? "";
  showKind();
  $("cameras").firstElementChild.disabled = set_up.simulated;
  if (set_up.place_m) [head.x_m.value, head.back_m.value] = [set_up.place_m[0], -set_up.place_m[1]];
  [head.wide_deg.value, head.tele_deg.value] = set_up.lens_deg;
  // Its room is kept from the start, so that no arrow moves from under a finger.
  $("sight").hidden = !set_up.head_picture;
  $("simulated").hidden = !set_up.simulated;
  $("skip").hidden = !Object.values(set_up.done).includes(false);
  $("step-head").hidden = set_up.done.cameras && !set_up.head;
  for (const [name, done] of Object.entries(set_up.done)) $(`step-${name}`).classList.toggle("done", done);
  openNextStep();
});

watch("aiming_at job set_up", ({ aiming_at, job, set_up }) => {
  $("aiming").hidden = !aiming_at;
  $("set-up").classList.toggle("busy", Boolean($(`step-${job?.name}`)));
  if ($(`step-${job?.name}`)) $(`step-${job.name}`).open = true;
  $("head").hidden = job?.name === "head";
  $("looking").hidden = $("head").hidden || !set_up?.head_picture;
  $("head").lastElementChild.classList.toggle("primary", !set_up?.head_picture);
  $("patience").hidden = job?.name !== "head" || Boolean(aiming_at);
  say("aim-at", `Put the ${aiming_at} in the middle of ${$("sight").hidden ? "the PTZ camera's own picture" : "the picture"}`);
});
watch("outcome", ({ outcome }) => $(`step-${outcome?.name}`) && openNextStep());

watch("check", ({ check: { findings, verdict } }) => {
  const doubts = findings.filter(([level]) => level !== "OK"), fine = findings.length - doubts.length;
  $("findings").replaceChildren(...[...(fine ? [["OK", `${fine} passed.`]] : []), ...doubts].map(([level, text]) => {
    const line = element("li", {}, level === "OK" ? text : `${level}: ${text}`);
    line.dataset.level = level;
    return line;
  }));
  say("checked", verdict);
  const passed = Boolean(verdict) && !findings.some(([level]) => level === "FAIL");
  $("step-check").classList.toggle("done", passed);
  $("check").className = passed ? "" : "primary";
  $("to-game").className = passed ? "primary" : "";
});

watch("has_secret", ({ has_secret }) => {
  $("no-network").hidden = has_secret;
  if (has_secret) Object.assign($("qr"), { src: "qr.svg", hidden: false });
});
