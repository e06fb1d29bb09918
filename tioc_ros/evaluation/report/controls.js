// Playing, scrubbing, and choosing the sequence and the methods.

const [playButton, sequenceChoice, methodChoice, besideChoice, scrub] = ["play", "sequence", "method", "beside", "scrub"].map(element);
const state = { sequence: sequences[0], time: 0, shown: [], drawCharts: null, animation: null };

function keyEntry(symbol, text) {
  const entry = document.createElement("li");
  entry.append(shape("svg", { viewBox: "0 0 24 12", "aria-hidden": true }, symbol), text);
  return entry;
}

function show(wanted) {
  const { sequence, shown } = state;
  const time = (state.time = Math.min(Math.max(wanted, sequence.start), sequence.end));
  scrub.value = time;
  // A screen reader would read out every change while it plays.
  if (!state.animation) scrub.setAttribute("aria-valuetext", clockText(time));
  element("clock").textContent = `${clockText(time)} of ${sequence.recording}`;
  const mark = (kind) => shape("circle", { cx: 12, cy: 6, r: 5, class: kind });
  element("key").replaceChildren(
    ...shown.map((camera, order) => {
      const line = shape("polyline", { points: "0 6 24 6", ...strokeOf(camera, order) });
      return keyEntry(line, `${camera.name}: ${panAt(camera, sequence, time).toFixed(1)}°`);
    }),
    keyEntry(mark("person"), places.length ? "person" : "no positions were recorded"),
    ...(ballPlaces.some(Boolean) ? [keyEntry(mark("ball"), "ball")] : []),
  );
  drawCourt(shown, sequence, time);
  state.drawCharts(time);
}

function choose(index, time = -Infinity) {
  state.sequence = sequences[(sequenceChoice.value = index)];
  if (besideChoice.value === methodChoice.value) besideChoice.value = "";
  for (const option of besideChoice.options) option.disabled = option.value === methodChoice.value;
  state.shown = [operator, cameras[methodChoice.value], cameras[besideChoice.value]].filter(Boolean);
  state.drawCharts = prepareCharts(state.shown, state.sequence);
  [scrub.min, scrub.max] = [Math.floor(10 * state.sequence.start) / 10, Math.ceil(10 * state.sequence.end) / 10];
  show(time);
}

function pause(time = state.time) {
  cancelAnimationFrame(state.animation);
  state.animation = null;
  playButton.textContent = "Play";
  show(time);
}

function play(before) {
  state.animation = requestAnimationFrame((now) => {
    // The cap keeps the place when the page comes back from being hidden.
    const time = state.time + Math.min((now - (before ?? now)) / 1000, 0.25) * element("pace").value;
    if (time <= state.sequence.end) show(time);
    else if (state.sequence !== sequences.at(-1)) choose(state.sequence.index + 1);
    else return pause(time);
    play(now);
  });
}

for (const { index, start, end, recording } of sequences) {
  const name = data.recordings.length > 1 ? `, ${recording}` : "";
  sequenceChoice.add(new Option(`${index + 1} of ${sequences.length}: ${clockText(start, false)} to ${clockText(end, false)}${name}`, index));
}
for (const choice of [methodChoice, besideChoice]) {
  cameras.slice(1).forEach((camera, index) => choice.add(new Option(camera.name, index + 1)));
  choice.onchange = () => choose(state.sequence.index, state.time);
}
methodChoice.value = data.robot;
sequenceChoice.onchange = () => choose(sequenceChoice.value);
// Playing on from a time that is held at the end would run through the sequences.
scrub.onpointerdown = () => pause();
scrub.oninput = () => pause(Number(scrub.value));

function seek(event) {
  const { left, width } = element("errors").getBoundingClientRect();
  const { start, end } = state.sequence;
  pause(start + ((event.clientX - left) / width) * (end - start));
}
// A finger that drags is scrolling the page, so only its tap counts.
element("errors").onclick = seek;
element("errors").onpointermove = (event) => event.pointerType === "mouse" && event.buttons && seek(event);

playButton.onclick = () => {
  if (state.animation) return pause();
  if (state.time >= state.sequence.end && state.sequence === sequences.at(-1)) choose(0);
  playButton.textContent = "Pause";
  play();
};
for (const button of document.querySelectorAll("button[data-sequence]")) {
  button.onclick = () => {
    pause();
    methodChoice.value = data.robot;
    choose(button.dataset.sequence, Number(button.dataset.time));
    element("replay").focus({ preventScroll: true });
    element("clock").scrollIntoView();
  };
}
prepareCourt();
choose(0);
