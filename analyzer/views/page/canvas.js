// Puts a scene on the screen, and lets it be zoomed, dragged and hovered.

const LINKS_WITH_OPERATIONS = { focus: 30, overview: 16 };
const SLIP_OF_A_CLICK = 6;
const ZOOM = { least: 0.15, leastOnOpening: 0.55, mostOnFit: 1.15, most: 2.5, step: 1.25 };
const canvas = { width: 0, height: 0, zoom: 1 };

function drawScene(graphviz, model, scene, axis) {
  const [cards, links, isFocus] = [[...scene.cards.values()], [...scene.links.values()], Boolean(scene.more)];
  const world = byId("world");
  for (const card of cards) card.element = cardElement(model, card, cards.length);
  for (const link of links)
    link.element = labelElement(link, axis, links.length <= LINKS_WITH_OPERATIONS[isFocus ? "focus" : "overview"]);
  const boxes = [...cards, ...links.filter((link) => link.element)];
  setChildren(
    world,
    boxes.map((box) => box.element),
  );
  for (const box of boxes) box.size = { width: box.element.offsetWidth, height: box.element.offsetHeight };
  setWidths(links);

  const { width, height, left, top } = layOut(graphviz, cards, links);
  for (const { element, size, centre } of boxes) {
    Object.assign(element.style, { left: `${centre.x - size.width / 2}px`, top: `${centre.y - size.height / 2}px` });
  }
  for (const link of links) link.arrow = arrowElement(link);
  world.prepend(
    svg(
      "svg",
      { class: "arrows", width, height, viewBox: `${-left} ${-top} ${width} ${height}` },
      links.map((link) => link.arrow),
    ),
  );
  for (const card of cards)
    lightUpOn(
      card.element,
      links.filter((link) => link.from === card || link.to === card),
      card,
    );
  for (const link of links) for (const element of [link.arrow, link.element].filter(Boolean)) explainOn(element, link);

  Object.assign(canvas, { width, height });
  dim([]);
  zoomToFit(ZOOM.leastOnOpening);
  (world.querySelector(".centre") ?? world).scrollIntoView({ block: "center", inline: "center" });
}

function setWidths(links) {
  const weights = links.map((link) => Math.sqrt(sum([...link.rows].map((row) => row.weight))));
  const [least, most] = [Math.min(...weights), Math.max(...weights)];
  const spread = most > least ? Math.min(3.6, most / least - 1) / (most - least) : 0;
  links.forEach((link, at) => (link.width = 1.4 + spread * (weights[at] - least)));
}

function arrowElement(link) {
  const rows = [...link.rows];
  const verdicts = verdictsOf(rows).map(([name]) => name);
  const classes = ["arrow", rows.every((row) => row.uncertain) ? "may" : "", verdicts.length === 1 ? verdicts[0] : ""];
  const style = verdicts.length ? `--tint: ${VERDICTS.get(verdicts[0]).colour}` : tinted(rows[0].kind);
  const targets = link.shapes
    .filter((shape) => shape.tagName === "path")
    .map((path) => svg("path", { class: "target", d: path.getAttribute("d") }));
  return svg("g", { class: classes.join(" "), style, onclick: () => go({ pick: link.key }) }, link.shapes, targets);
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

function zoomTo(wanted) {
  const viewport = byId("viewport");
  const zoom = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
  const kept = (scroll, size) => ((scroll + size / 2) * zoom) / canvas.zoom - size / 2;
  const scroll = [kept(viewport.scrollLeft, viewport.clientWidth), kept(viewport.scrollTop, viewport.clientHeight)];
  canvas.zoom = zoom;
  Object.assign(byId("world").style, {
    width: `${canvas.width}px`,
    height: `${canvas.height}px`,
    transform: `scale(${zoom})`,
  });
  Object.assign(byId("sizer").style, { width: `${canvas.width * zoom}px`, height: `${canvas.height * zoom}px` });
  viewport.scrollTo(...scroll);
}

function zoomToFit(least = ZOOM.least) {
  const { offsetWidth, offsetHeight } = byId("viewport");
  const fitting = Math.min((offsetWidth - 2) / canvas.width, (offsetHeight - 2) / canvas.height, ZOOM.mostOnFit);
  zoomTo(Math.max(least, fitting));
}

const zoomBy = (steps) => zoomTo(canvas.zoom * ZOOM.step ** steps);

function watchCanvas() {
  const viewport = byId("viewport");
  byId("zoom-in").addEventListener("click", () => zoomBy(1));
  byId("zoom-out").addEventListener("click", () => zoomBy(-1));
  byId("zoom-fit").addEventListener("click", () => zoomToFit());
  let dragged = 0;
  viewport.addEventListener("pointerdown", () => (dragged = 0));
  viewport.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged += Math.hypot(event.movementX, event.movementY);
    viewport.scrollBy(-event.movementX, -event.movementY);
  });
  // A drag ends on the card that it began on, and is no click.
  viewport.addEventListener(
    "click",
    (event) => event.detail && dragged > SLIP_OF_A_CLICK && event.stopPropagation(),
    true,
  );
  const pinch = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.max(-1, Math.min(1, -event.deltaY / 40)));
  };
  viewport.addEventListener("wheel", pinch, { passive: false });
}
