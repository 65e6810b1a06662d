// The keyboard: shortcuts, and where the focus goes when the page is redrawn.

function pressShortcut(event) {
  if (event.target.closest("dialog[open], #search") || event.ctrlKey || event.metaKey || event.altKey) return;
  const press = (id) => () => byId(id)?.click();
  const jump = (selector) => () => goToSection(document.querySelector(`#panel:not([hidden]) .section${selector}`));
  const action = {
    "/": () => byId("search").focus(),
    escape: () => go(readState().pick ? { pick: "" } : UNFOCUSED),
    l: jump(""),
    w: jump("[data-side=writes]"),
    r: jump("[data-side=reads]"),
    c: jump(":has(.column)"),
    p: () => (showList(false), focusPicture()),
    "[": press("more-up"),
    "]": press("more-down"),
    "+": press("zoom-in"),
    "-": press("zoom-out"),
    0: press("zoom-fit"),
  }[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

const focusPicture = () => (document.querySelector(".centre .head") ?? byId("viewport")).focus({ preventScroll: true });

/** Redrawing removes the button that was pressed; the keyboard goes on from what took its place. */
function restoreFocus(focused, scene, state, before) {
  if (state.pick && state.pick !== before?.pick) return byId("panel").focus();
  const closed = !state.pick && scene.links.get(before?.pick)?.arrow;
  if (!closed && focused.checkVisibility()) return;
  const twin = closed || byId(focused.id);
  if (twin && !twin.disabled) twin.focus({ preventScroll: true });
  else focusPicture();
}
