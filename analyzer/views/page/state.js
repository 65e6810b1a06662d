// What is selected. It lives in the URL's fragment, so that Back works and a link shows the same thing.

const MAX_DEPTH = 12;
const BLANK = {
  focus: "",
  up: 1,
  down: 1,
  by: "",
  kind: "",
  verdict: "",
  all: "",
  pick: "",
  url: "",
  data: "",
  rows: "",
};
const UNFOCUSED = { focus: "", up: 1, down: 1, pick: "" };

function readState() {
  const fragment = location.hash.slice(1);
  const state = { ...BLANK, ...(fragment ? Object.fromEntries(new URLSearchParams(fragment)) : EMBEDDED.start) };
  const depth = (text) => Math.min(MAX_DEPTH, Math.max(1, parseInt(text, 10) || 1));
  return { ...state, up: depth(state.up), down: depth(state.down), by: GRAINS.includes(state.by) ? state.by : "" };
}

function fragmentOf(state) {
  const changed = Object.keys(BLANK).filter((key) => state[key] !== BLANK[key]);
  // No fragment at all would mean the selection that the page was made with.
  return `#${String(new URLSearchParams(changed.map((key) => [key, state[key]]))) || "overview"}`;
}

function go(changes) {
  location.hash = fragmentOf({ ...readState(), ...changes });
}

const focusOn = (node) => go({ ...UNFOCUSED, focus: node });
const pick = (key) => go({ pick: key });
const itemsOf = (text) => (text ? text.split(",") : []);

function toggle(key, item) {
  const items = itemsOf(readState()[key]);
  go({ [key]: (items.includes(item) ? items.filter((each) => each !== item) : [...items, item]).join(","), pick: "" });
}
