// Which part of the picture is in view: fitting, zooming and dragging.

const SLIP_OF_A_CLICK = 6;
/** At `readable`, the picture's smallest text of 13 px is just over 11 px. */
const ZOOM = { least: 0.15, readable: 0.85, mostOnFit: 1.1, most: 2.5, step: 1.25 };
const canvas = { width: 0, height: 0, zoom: 1 };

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

/** The zoom at which a picture of this size just fits across, and that at which it just fits down. */
function fittingZooms({ width, height }) {
  const { offsetWidth, offsetHeight } = byId("viewport");
  return { across: (offsetWidth - 2) / width, down: (offsetHeight - 2) / height };
}

function zoomToFit(least = ZOOM.least) {
  const { across, down } = fittingZooms(canvas);
  zoomTo(Math.max(least, Math.min(across, down, ZOOM.mostOnFit)));
}

const zoomBy = (steps) => zoomTo(canvas.zoom * ZOOM.step ** steps);

/** Puts the middle of these cards and labels in the middle of the view, as far as the picture's edges allow. */
function scrollToBoxes(boxes) {
  const viewport = byId("viewport");
  const middle = (axis) => {
    const centres = boxes.map((box) => box.centre[axis]);
    return (canvas.zoom * (Math.min(...centres) + Math.max(...centres))) / 2;
  };
  if (boxes.length) viewport.scrollTo(middle("x") - viewport.clientWidth / 2, middle("y") - viewport.clientHeight / 2);
}

function watchZoom() {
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
