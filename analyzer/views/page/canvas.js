// Puts a scene on the screen, with as much detail as there is room for, and lights up what is hovered.

const LINKS_WITH_OPERATIONS = 30;
/** `lines` is for a card of several nodes, and `functions` for that of a file. `isTerse` counts all kinds as one. */
const DETAILS = [
  { lines: 16, functions: 3, entries: true, operations: true, width: 330 },
  { lines: 9, functions: 3, operations: true, width: 290 },
  { lines: 5, functions: 2, operations: true, width: 260 },
  { lines: 5, functions: 2, width: 260 },
  { lines: 3, functions: 0, width: 260, isTerse: true },
];

function drawScene(graphviz, model, scene) {
  const [cards, links] = [[...scene.cards.values()], [...scene.links.values()]];
  const world = byId("world");
  setWidths(links);
  const { width, height, left, top } = arrangeToFit((detail) => arrange(graphviz, model, cards, links, detail));
  for (const { element, size, centre } of boxesOf(cards, links)) {
    Object.assign(element.style, { left: `${centre.x - size.width / 2}px`, top: `${centre.y - size.height / 2}px` });
  }
  for (const link of links) link.arrow = arrowElement(link);
  const arrows = links.map((link) => link.arrow);
  world.append(svg("svg", { class: "arrows", width, height, viewBox: `${-left} ${-top} ${width} ${height}` }, arrows));
  for (const card of cards) {
    const own = links.filter((link) => link.from === card || link.to === card);
    lightUpOn(card.element, own, card);
  }
  for (const link of links.filter(({ rows }) => rows.size))
    for (const element of [link.arrow, link.element].filter(Boolean)) explainOn(element, link);
  Object.assign(canvas, { width, height });
  dim([]);
}

const boxesOf = (cards, links) => [...cards, ...links.filter((link) => link.element)];

/** Makes and measures the cards and labels, and has Graphviz place them. */
function arrange(graphviz, model, cards, links, detail) {
  const ofLabels = { ...detail, operations: detail.operations && links.length <= LINKS_WITH_OPERATIONS };
  for (const card of cards) card.element = cardElement(model, card, detail);
  for (const link of links) Object.assign(link, { element: labelElement(model, link, ofLabels), size: null });
  const boxes = boxesOf(cards, links);
  byId("world").style.setProperty("--card-width", `${detail.width}px`);
  setChildren(
    byId("world"),
    boxes.map((box) => box.element),
  );
  for (const box of boxes) box.size = { width: box.element.offsetWidth, height: box.element.offsetHeight };
  return layOut(graphviz, cards, links);
}

/** The first layout that can be read whole. If all are too wide, the first that has only to be scrolled sideways. */
function arrangeToFit(arrangeWith) {
  let layout, lowEnough;
  for (const detail of DETAILS) {
    layout = arrangeWith(detail);
    const { across, down } = fittingZooms(layout);
    if (Math.min(across, down) >= ZOOM.readable) return layout;
    if (down >= ZOOM.readable) lowEnough ??= detail;
    if (lowEnough && across < ZOOM.readable / 2) break;
    if (down < ZOOM.readable / 4) return layout;
  }
  return lowEnough ? arrangeWith(lowEnough) : layout;
}

/** Fades all but these elements; with none, nothing. */
function dim(elements) {
  for (const element of byId("world").querySelectorAll(".lit")) element.classList.remove("lit");
  for (const element of elements) element?.classList.add("lit");
  byId("world").classList.toggle("dimmed", elements.length > 0);
  byId("tooltip").hidden = true;
}

function lightUpOn(element, links, card) {
  const lit = [
    card?.element,
    ...links.flatMap((link) => [link.arrow, link.element, link.from.element, link.to.element]),
  ];
  for (const start of ["pointerenter", "focusin"])
    element.addEventListener(start, () => dim(card?.isCentre ? [] : lit));
  for (const end of ["pointerleave", "focusout"]) element.addEventListener(end, () => dim([]));
}

function explainOn(element, link) {
  const show = (x, y) => {
    const tooltip = byId("tooltip");
    setChildren(tooltip, tooltipContent(link));
    tooltip.hidden = false;
    const within = (wanted, size, room) => `${Math.max(8, Math.min(wanted + 16, room - size - 8))}px`;
    tooltip.style.left = within(x, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = within(y, tooltip.offsetHeight, innerHeight);
  };
  lightUpOn(element, [link]);
  element.addEventListener("pointerenter", (event) => show(event.clientX, event.clientY));
  element.addEventListener("focusin", () =>
    show(element.getBoundingClientRect().left, element.getBoundingClientRect().bottom),
  );
}
