// Holds the rows, and redraws whenever the URL changes.

const RESIZE_PAUSE = 100;
const graphvizReady = startGraphviz();
const shown = {
  source: null,
  /** Ends the load that is under way. */
  loading: null,
  whole: null,
  model: null,
  filters: null,
  scene: null,
  /** The part of the URL that decides the scene. */
  view: null,
  /** The size of the viewport that the picture was drawn for. */
  room: null,
  state: null,
};

function setRows(file) {
  forgetLists();
  const whole = new Model({ ...file, axis: timeAxis(file.rows) });
  Object.assign(shown, { whole, filters: null, view: null, state: null });
}

/** Shows no rows meanwhile, or after a failure: any others would pass for those that the URL names. */
async function load(state) {
  shown.loading?.abort();
  const loading = new AbortController();
  Object.assign(shown, { source: sourceOf(state), loading });
  const onProgress = (bytes) => loading.signal.aborted || showProgress(state.url, bytes);
  setRows(parseTsv(""));
  clearNotice();
  if (state.url) onProgress(0);
  const outcome = await readSource(state, { signal: loading.signal, onProgress }).catch((error) => error);
  if (loading.signal.aborted) return;
  shown.loading = null;
  clearNotice();
  if (outcome instanceof Error) showFailure(outcome, state.url && reload);
  else setRows(outcome);
  refresh();
}

function reload() {
  shown.source = null;
  refresh();
}

async function refresh() {
  document.body.ariaBusy = "true";
  if (sourceOf(readState()) !== shown.source) load(readState());
  try {
    draw(await graphvizReady, readState());
  } catch (error) {
    say(`Cannot draw this: ${error.message}`);
    throw error;
  }
  document.body.ariaBusy = String(Boolean(shown.loading));
}

function sceneOf(model, state) {
  if (model.has(state.focus)) return focusScene(model, state);
  if (model.whole.has(state.focus)) return new Scene();
  return model.file.report ? impactScene(model) : overviewScene(model, state);
}

function draw(graphviz, state) {
  const [before, focused] = [shown.state, document.activeElement];
  const filters = `${state.kind}\t${state.verdict}`;
  if (filters !== shown.filters) shown.model = shown.whole.filtered(itemsOf(state.kind), itemsOf(state.verdict));
  const view = fragmentOf({ ...state, pick: "" });
  if (view !== shown.view) Object.assign(shown, { scene: sceneOf(shown.model, state), room: null });
  Object.assign(shown, { filters, view, state });
  const { model, scene } = shown;
  if (["pick", "focus", "verdict"].some((key) => state[key] && state[key] !== before?.[key])) showList(true);
  leaveList();
  showFilters(shown.whole, state);
  showCaption(model, scene, state);
  showPanel(model, scene, state);
  fitPicture(graphviz, before);
  restoreFocus(focused, scene, state, before);
  document.title = state.focus ? `${nameOf(state.focus)} · Data flows` : "Data flows";
}

/** Draws the picture if it is new, or if its room has changed, as it does when the list opens. */
function fitPicture(graphviz, before) {
  const { model, scene, state } = shown;
  const room = `${byId("viewport").offsetWidth} ${byId("viewport").offsetHeight}`;
  if (room === shown.room) return;
  const sizer = byId("sizer");
  const wasWhole = shown.room?.split(" ").every((size, at) => [sizer.offsetWidth, sizer.offsetHeight][at] <= size);
  shown.room = room;
  drawScene(graphviz, model, scene);
  zoomToFit(wasWhole && state.pick ? ZOOM.least : ZOOM.readable);
  scrollToBoxes(cardsToShow(scene, state, before));
}

/** Where the picture is too large, what was just asked for is put in view. */
function cardsToShow(scene, state, before) {
  const picked = scene.cards.get(state.pick) ?? scene.links.get(state.pick);
  if (picked) return picked.rows ? [picked.from, picked.to] : [picked];
  const moved = (side) => state.focus === before?.focus && state[side] !== before[side];
  const step = moved("down") ? state.down : moved("up") ? -state.up : 0;
  const cards = [...scene.cards.values()];
  const column = cards.filter((card) => card.step === step);
  return column.length ? column : cards;
}

function watchTheme() {
  const root = document.documentElement;
  root.dataset.theme = stored("localStorage", "theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
    store("localStorage", "theme", root.dataset.theme);
  });
}

watchTheme();
watchZoom();
watchSearch(() => shown.whole);
watchLoader(reload);
byId("home").addEventListener("click", () => go(UNFOCUSED));
byId("share").addEventListener("click", () => share().catch((error) => say(`No link: ${error.message}`)));
byId("to-list").addEventListener("click", () => showList(true));
byId("credit").addEventListener("click", () => byId("licence").showModal());
document.addEventListener("keydown", pressShortcut);
addEventListener("hashchange", refresh);
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refresh, RESIZE_PAUSE);
});
refresh();
