// Text that outlives the page: compressed for a link, or kept by the browser over a reload.
// The browser may forbid storage, or have no room; the page then works without.

/** `area` is "localStorage" or "sessionStorage". Returns whether the text was kept. */
function store(area, key, text) {
  try {
    window[area].setItem(`dfg-${key}`, text);
    return true;
  } catch {
    return false;
  }
}

function stored(area, key) {
  try {
    return window[area].getItem(`dfg-${key}`);
  } catch {
    return null;
  }
}

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const piped = (data, transform) => new Response(new Blob([data]).stream().pipeThrough(transform));
const unpack = (base64) => piped(fromBase64(base64), new DecompressionStream("gzip"));
const unpackText = async (base64) => unpack(base64).text();

async function packText(text) {
  const bytes = new Uint8Array(await piped(text, new CompressionStream("gzip")).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
