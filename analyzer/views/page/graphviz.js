// Graphviz places the cards and draws the arrows. It is given sizes and numbers, never a name.

const POINTS_PER_INCH = 72;
const CARDS_IN_ROW = 5;
const LABEL_FONT = { size: 10, width: 6, height: 11 };

async function startGraphviz() {
  const store = (address, value) => new DataView(exports.memory.buffer).setUint32(address, value, true);
  const BAD_FILE = 8;
  // It needs no file, clock or environment: the system calls only have to say so.
  const calls = {
    environ_sizes_get: (count, size) => (store(count, 0), store(size, 0), 0),
    clock_time_get: () => 0,
    random_get: () => 0,
  };
  const system = new Proxy(calls, { get: (known, name) => known[name] ?? (() => BAD_FILE) });
  const program = await unpack(byId("graphviz").textContent).arrayBuffer();
  const { exports } = (await WebAssembly.instantiate(program, { wasi_snapshot_preview1: system })).instance;

  const put = (text) => {
    const bytes = new TextEncoder().encode(`${text}\0`);
    const address = exports.malloc(bytes.length);
    new Uint8Array(exports.memory.buffer).set(bytes, address);
    return address;
  };
  return (source) => {
    const given = [source, "svg", "dot", "size"].map(put);
    const result = exports.graphviz_render(...given);
    if (!result) throw new Error("the diagram could not be laid out");
    const length = new DataView(exports.memory.buffer).getUint32(given[3], true);
    const text = new TextDecoder().decode(new Uint8Array(exports.memory.buffer, result, length));
    for (const address of [...given, result]) exports.graphviz_free(address);
    return new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  };
}

function dotSource(cards, links) {
  const number = new Map(cards.map((card, at) => [card, at]));
  const inches = (pixels) => (pixels / POINTS_PER_INCH).toFixed(3);
  const nodes = cards.map(
    ({ size }, at) => `n${at} [id=n${at} width=${inches(size.width)} height=${inches(size.height)}]`,
  );
  const edges = links.map((link, at) => {
    const attributes = [`id=e${at}`, `penwidth=${link.width.toFixed(1)}`];
    const span = link.runsLeft ? -1 : link.to.column - link.from.column;
    const [tail, head] = span < 0 ? [link.to, link.from] : [link.from, link.to];
    attributes.push(`dir=${link.both ? "both" : span < 0 ? "back" : "forward"}`, `minlen=${Math.abs(span) || 1}`);
    if (link.size) attributes.push(`label="${placeholder(link.size)}"`);
    if (link.leadsBack) attributes.push("constraint=false");
    return `n${number.get(tail)} -> n${number.get(head)} [${attributes.join(" ")}]`;
  });
  // Cards with no link would pile up in the first column; unseen edges lay them in rows.
  const linked = new Set(links.flatMap(({ from, to }) => [from, to]));
  const alone = cards.filter((card) => !linked.has(card)).map((card) => `n${number.get(card)}`);
  const inRow = Math.max(CARDS_IN_ROW, Math.ceil(Math.sqrt(alone.length)));
  const rows = alone.flatMap((name, at) => (at % inRow ? [`${alone[at - 1]} -> ${name} [style=invis]`] : []));
  const spacing = links.some((link) => link.size) ? 0.25 : 0.8;
  return `digraph {
    graph [rankdir=LR nodesep=0.17 ranksep=${spacing} pad=0.2 bgcolor=transparent]
    node [shape=box fixedsize=true label=""]
    edge [fontname=Courier fontsize=${LABEL_FONT.size} arrowsize=0.85]
    ${[...nodes, ...edges, ...rows].join("\n")}
  }`;
}

/** Text that takes up as much room as a label. */
function placeholder({ width, height }) {
  const line = "x".repeat(Math.ceil(width / LABEL_FONT.width));
  return Array(Math.ceil(height / LABEL_FONT.height))
    .fill(line)
    .join("\\n");
}

/** Gives each card and label its `centre`, and each link its `shapes`. Returns the size and origin of the whole. */
function layOut(graphviz, cards, links) {
  const drawing = graphviz(dotSource(cards, links));
  const [, , width, height] = drawing.getAttribute("viewBox").split(" ").map(Number);
  const [left, top] = /translate\((\S+) (\S+)\)/
    .exec(drawing.querySelector("g").getAttribute("transform"))
    .slice(1)
    .map(Number);
  const middle = (points) => {
    const along = (axis) =>
      (Math.min(...points.map((point) => point[axis])) + Math.max(...points.map((point) => point[axis]))) / 2;
    return { x: left + along(0), y: top + along(1) };
  };
  cards.forEach((card, at) => {
    const corners = drawing.querySelector(`#n${at} polygon`).getAttribute("points").split(" ");
    card.centre = middle(corners.map((corner) => corner.split(",").map(Number)));
  });
  links.forEach((link, at) => {
    link.shapes = [...drawing.querySelectorAll(`#e${at} > path, #e${at} > polygon`)];
    const lines = [...drawing.querySelectorAll(`#e${at} text`)];
    const baselines = lines.map((line) => [
      Number(line.getAttribute("x")),
      line.getAttribute("y") - LABEL_FONT.size / 3,
    ]);
    if (link.size) link.centre = middle(baselines);
  });
  return { width, height, left, top };
}
