// Films: the list, and the one that is open.
import { $, clock, element, fill, offer, say, state, update, watch } from "./link.js";

const REFRESH_MS = 2000;
const title = (film) => [film.teams, film.date, film.cut].filter(Boolean).join(" · ");
const size = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);
const about = (film) => film.recording ? "Being recorded" : `${film.duration_s ? clock(film.duration_s) : "Length unknown"} · ${size(film.size_bytes)}`;
let asked = 0;

async function refresh() {
  if (state.tab !== "films" || !state.online || document.hidden) return;
  const mine = ++asked, films = await fetch("films/").then((answer) => answer.json()).catch(() => null);
  if (films && mine === asked) update({ films });
}
setInterval(refresh, REFRESH_MS);
watch("tab online undo outcome", refresh);

watch("films opened film job tab", ({ films, opened, film: filming, job, tab }) => {
  if (!films) return;
  $("no-films").hidden = films.length > 0;
  fill("film-list", films.map((film) => element("li", {}, element(
    "button", { value: film.name, disabled: film.recording, ariaCurrent: film.name === opened, onclick: () => open(film) },
    title(film), element("small", {}, about(film)),
  ))));
  const film = tab === "films" && films.find((one) => one.name === opened), player = $("player");
  const address = film ? `films/${encodeURIComponent(film.name)}` : null;
  $("opened").hidden = !film;
  if (player.getAttribute("src") !== address) {
    film ? (player.src = address) : player.removeAttribute("src");
    player.load();
  }
  if (!film) return;
  say("film-title", title(film));
  Object.assign($("download"), { href: address, download: film.save_as });
  const jump = ([start_s, name]) => element("button", { value: start_s, onclick: () => (player.currentTime = start_s) }, `${name} · ${clock(start_s)}`);
  fill("chapters", film.chapters.length > 1 ? film.chapters.filter(([, name]) => name !== "Pause").map(jump) : []);
  const busy = Boolean(filming?.wanted.file || filming?.wanted.stream);
  for (const [id, marks, kept_s] of [["cut-play", false, film.play_s], ["cut-marks", true, film.marked_s]]) {
    Object.assign(offer($(id), "cut_film", { name: film.name, marks }), { hidden: !kept_s, disabled: busy || Boolean(job) });
  }
  $("cut-later").hidden = !(busy && (film.play_s || film.marked_s));
  offer($("delete-film"), "delete_film", { name: film.name });
});

function open(film) {
  update({ opened: film.name });
  $("opened").scrollIntoView();
}
