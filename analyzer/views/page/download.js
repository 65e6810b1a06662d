// Fetches the text of a TSV from a URL or a Gist that the user names.

const GIST_API = "https://api.github.com/gists";

function decode(buffer) {
  const [first, second] = new Uint8Array(buffer);
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[[first, second]] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(buffer);
  } catch {
    throw new Error("not UTF-8 text; save the file as UTF-8");
  }
}

function webAddress(text) {
  const url = URL.canParse(text, location.href) && new URL(text, location.href);
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new Error("the address must start with http:// or https://");
  if (url.username || url.password) throw new Error("the address may not hold a user name or password");
  return url;
}

/** `signal` ends the download, and `onProgress` is told how many bytes have come. */
async function download(url, { signal, onProgress }) {
  const response = await fetch(url, { signal }).catch(
    because(`${url.host} did not answer, or does not let other pages read it (CORS)`),
  );
  if (!response.ok) throw new Error(`${url.host} answered ${response.status} for ${url.pathname}`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      onProgress((bytes += chunk.length));
      next.enqueue(chunk);
    },
  });
  const body = new Response(response.body?.pipeThrough(counter));
  const brokeOff = because(`${url.host} broke off before the end of the file`);
  const buffer = await body.arrayBuffer().catch(brokeOff);
  // Firefox hands over as much as came, with no error.
  return bytes < Number(response.headers.get("Content-Length")) ? brokeOff() : decode(buffer);
}

/** Of a Gist, this is all its `.tsv` files, or else its first file. */
async function fetchTsv(address, options) {
  const url = webAddress(address);
  const gist =
    url.hostname === "gist.github.com" && /^(?:\/[\w-]+)??\/([\da-f]{7,}(?:\/[\da-f]{40})?)\/?$/.exec(url.pathname);
  if (!gist) return download(url, options);
  const files = Object.values(JSON.parse(await download(new URL(`${GIST_API}/${gist[1]}`), options)).files);
  const tables = files.filter((file) => /\.tsv$/i.test(file.filename));
  const texts = (tables.length ? tables : files.slice(0, 1)).map((file) =>
    file.truncated ? download(webAddress(file.raw_url), options) : file.content,
  );
  return (await Promise.all(texts)).join("\n");
}
