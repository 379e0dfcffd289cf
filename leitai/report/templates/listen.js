const [clips, player, progress, trial, thanks, back, save, afresh] =
  ["clips", "player", "progress", "trial", "thanks", "back", "save", "afresh"].map((id) => document.getElementById(id));
const buttons = [...document.querySelectorAll(".rate")];
const { test, version } = clips.dataset;

// Each listener has an order of their own.
function newListener() {
  const order = [...clips.children].map((clip) => [Math.random(), clip.id]).sort((a, b) => a[0] - b[0]);
  const listener = [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(16)).join("");
  return { listener, order: order.map(([, id]) => id), place: 0, ratings: {}, unsaved: false };
}

// A browser may refuse storage to a local file. The test then works until the page is closed.
function stored(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}
let state = stored((storage) => JSON.parse(storage.getItem(test))) ?? newListener();
const remember = () => stored((storage) => storage.setItem(test, JSON.stringify(state)));

function show(play) {
  const clip = state.order[state.place];
  remember();
  progress.textContent = `${Math.min(state.place + 1, state.order.length)} / ${state.order.length}`;
  [trial.hidden, thanks.hidden, back.disabled] = [!clip, !!clip, !state.place];
  for (const button of buttons) {
    button.disabled = !(clip in state.ratings);
    button.setAttribute("aria-pressed", state.ratings[clip] === Number(button.value));
  }
  if (!clip) return player.pause();
  player.src = document.getElementById(clip).dataset.audio;
  if (play) player.play().catch(() => {});
}

player.addEventListener("ended", () => buttons.forEach((button) => (button.disabled = false)));
for (const button of buttons) {
  button.addEventListener("click", () => {
    state.ratings[state.order[state.place++]] = Number(button.value);
    state.unsaved = true;
    show(true);
  });
}
document.addEventListener("keydown", (event) => {
  if (!event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey) buttons[Number(event.key) - 1]?.click();
});
back.addEventListener("click", () => (state.place--, show(true)));
save.addEventListener("click", () => {
  const { listener, ratings } = state;
  const saved = { format_version: Number(version), test, listener, saved: new Date().toISOString(), ratings };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(saved, null, 1)], { type: "application/json" }));
  link.download = `ratings-${listener}.json`;
  link.click();
  state.unsaved = false;
  remember();
});
afresh.addEventListener("click", () => {
  if (state.unsaved) save.click();
  state = newListener();
  show(false);
});
show(false);
