// Holds the rows, and redraws whenever the URL changes.

const graphvizReady = startGraphviz();
const shown = {
  origin: null,
  unsavedText: "",
  whole: null,
  axis: null,
  model: null,
  filters: null,
  scene: null,
  view: null,
};

function setRows(file, origin, unsavedText = "") {
  Object.assign(shown, {
    origin,
    unsavedText,
    whole: new Model(file),
    axis: timeAxis(file.rows),
    filters: null,
    view: null,
  });
}

async function openText(text, url) {
  const file = parseTsv(text);
  if (!file.rows.length) throw new Error("it holds no rows");
  setRows(file, url, url ? "" : text);
  history.pushState(null, "", fragmentOf({ ...BLANK, url }));
  await refresh();
}

async function followUrl(state) {
  const origin = state.url || state.data;
  if (origin === shown.origin) return;
  try {
    const text = state.url ? await fetchTsv(state.url) : state.data ? await unpack(state.data).text() : EMBEDDED.tsv;
    if (origin === (readState().url || readState().data)) setRows(parseTsv(text), origin);
  } catch (error) {
    // Other rows under this link would pass for the ones that it names.
    setRows(parseTsv(""), origin);
    say(`Not loaded: ${error.message}`);
  }
}

async function refresh() {
  document.body.ariaBusy = "true";
  await followUrl(readState());
  const graphviz = await graphvizReady;
  const state = readState();
  const filters = `${state.kind}\t${state.verdict}`;
  if (filters !== shown.filters) {
    shown.model =
      filters === "\t" ? shown.whole : new Model(shown.whole.file, itemsOf(state.kind), itemsOf(state.verdict));
    shown.filters = filters;
  }
  const { model, axis } = shown;
  const view = fragmentOf({ ...state, pick: "" });
  const isNew = view !== shown.view;
  const focused = document.activeElement;
  if (isNew) Object.assign(shown, { view, scene: (model.has(state.focus) ? focusScene : overviewScene)(model, state) });
  showFilters(shown.whole, state);
  showCaption(model, shown.scene, state);
  showPanel(model, shown.scene, state, axis);
  if (isNew) drawScene(graphviz, model, shown.scene, axis);
  restoreFocus(focused, state);
  document.title = state.focus ? `${nameOf(state.focus)} · Data flows` : "Data flows";
  document.body.ariaBusy = "false";
}

/** Redrawing removes the button that was pressed; the keyboard goes on from what took its place. */
function restoreFocus(focused, state) {
  if (state.pick && focused.closest("#world")) byId("panel").focus();
  if (focused.isConnected) return;
  const twin = byId(focused.id);
  (twin && !twin.disabled ? twin : (document.querySelector(".centre .head") ?? byId("viewport"))).focus({
    preventScroll: true,
  });
}

function pressShortcut(event) {
  if (event.target.closest("input, textarea, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  const press = (id) => () => byId(id)?.click();
  const action = {
    "/": () => byId("search").focus(),
    Escape: () => go(readState().pick ? { pick: "" } : UNFOCUSED),
    "[": press("more-up"),
    "]": press("more-down"),
    "+": press("zoom-in"),
    "-": press("zoom-out"),
    0: press("zoom-fit"),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

const redraw = () =>
  refresh().catch((error) => {
    say(`Cannot draw this: ${error.message}`);
    throw error;
  });

watchCanvas();
watchSearch(() => shown.whole);
watchLoading(openText);
byId("home").addEventListener("click", () => go(UNFOCUSED));
byId("share").addEventListener("click", () => share(shown.unsavedText));
byId("theme").addEventListener("click", switchTheme);
byId("credit").addEventListener("click", () => byId("licence").showModal());
document.addEventListener("keydown", pressShortcut);
addEventListener("hashchange", redraw);
redraw();
