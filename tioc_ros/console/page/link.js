// The connection to the console, and the few helpers that every screen uses. Text only ever goes in as textContent.

const SILENCE_MS = 4000, RETRY_MS = 1000, NOTICE_MS = 5000, SETTLE_MS = 700;
const watchers = [];
let socket, silence, noticeTimer;

export const state = {};
export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];
export const dots = (places) => places.map(([x, y]) => `M${x},${y}h0`).join("");
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Setting the same text again would make a screen reader repeat it. */
export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

/** Call `draw` whenever one of these parts of the state changes. */
export function watch(names, draw) {
  watchers.push([names.split(" "), draw]);
}

export function send(action, details = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ do: action, ...details }));
}

/** Say what a button now does. When that has just changed, a tap was meant for the old button, and is ignored. */
export function offer(button, action, details = {}) {
  const meaning = JSON.stringify([action, details]), was = button.dataset.meaning;
  button.onclick = () => button.ariaDisabled || send(action, details);
  button.dataset.meaning = meaning;
  if (was && was !== meaning) settle(button);
  return button;
}

function settle(button) {
  button.ariaDisabled = true;
  setTimeout(() => (button.ariaDisabled = null), SETTLE_MS);
}

/** Fill a list whose buttons come from `offer`. Its rows may have moved under a finger, so they settle first. */
export function fill(id, rows) {
  const content = rows.map((row) => row.outerHTML).join("");
  if ($(id).content === content) return;
  $(id).content = content;
  $(id).replaceChildren(...rows);
  $(id).querySelectorAll("button").forEach(settle);
}

// The second half of a double tap lands on this shield, and not on whatever the first half brought under the finger.
addEventListener("click", ({ target, detail, clientX, clientY }) => {
  if (!detail || !target.closest("button, summary, .switch") || target.closest(".pad")) return;
  const shield = element("div", { className: "shield" });
  Object.assign(shield.style, { left: `${clientX}px`, top: `${clientY}px` });
  document.body.append(shield);
  setTimeout(() => shield.remove(), SETTLE_MS);
}, true);

export function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: !text });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), NOTICE_MS);
}

export function update(news) {
  Object.assign(state, news);
  for (const [names, draw] of watchers) if (names.some((name) => name in news)) draw(state);
}

/** Keep an image up to date. The next is asked for only when the last has come, and only while it can be seen. */
export function follow(image, name) {
  let shown;
  const next = () => {
    const version = state.pictures?.[name];
    if (!version || version === shown || !image.complete || document.hidden || !image.parentElement.offsetParent) return;
    shown = version;
    image.src = `pictures/${name}?${version}`;
  };
  image.addEventListener("load", () => (image.hidden = false));
  setInterval(next, 50);
}

export function connect() {
  const lost = () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    clearTimeout(silence);
    update({ online: false });
    if (!state.alone) setTimeout(connect, RETRY_MS);
  };
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onclose = lost;
  // With the cable out, the browser would wait minutes for this attempt to fail.
  silence = setTimeout(lost, 2 * SILENCE_MS);
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    const news = JSON.parse(data);
    if (news.error) notify(news.error);
    else update(state.online ? news : { ...news, online: true });
  };
}
