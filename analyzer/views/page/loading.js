// Rows from elsewhere: pasted, dropped, or fetched from a URL that the user gives. And the link that shares them.

const LONGEST_LINK = 30_000;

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

async function download(url) {
  const response = await fetch(url).catch(() => {
    throw new Error(`${url.host} did not answer, or does not let other pages read it (CORS)`);
  });
  if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
  return decode(await response.arrayBuffer());
}

async function fetchTsv(address) {
  const url = webAddress(address);
  const gist =
    url.hostname === "gist.github.com" && /^(?:\/[\w-]+)??\/([\da-f]{7,}(?:\/[\da-f]{40})?)\/?$/.exec(url.pathname);
  if (!gist) return download(url);
  const files = Object.values(JSON.parse(await download(new URL(`https://api.github.com/gists/${gist[1]}`))).files);
  const tables = files.filter((file) => /\.tsv$/i.test(file.filename));
  const texts = (tables.length ? tables : files.slice(0, 1)).map((file) =>
    file.truncated ? download(webAddress(file.raw_url)) : file.content,
  );
  return (await Promise.all(texts)).join("\n");
}

/** `open(read, url)` shows the text that `read` gives, and throws if it is no TSV. */
function watchLoading(open) {
  const dialog = byId("loader");
  const attempt = async (event, read, url = "") => {
    event.preventDefault();
    try {
      await open(await read(), url);
      dialog.close();
    } catch (error) {
      if (dialog.open) byId("loader-error").textContent = error.message;
      else say(`Not loaded: ${error.message}`);
    }
  };
  const readFiles = async (files) =>
    (await Promise.all([...files].map(async (file) => decode(await file.arrayBuffer())))).join("\n");
  const readTransfer = (data) => (data.files.length ? readFiles(data.files) : data.getData("text/plain"));

  byId("open").addEventListener("click", () => {
    byId("loader-error").textContent = "";
    dialog.showModal();
  });
  byId("paste-form").addEventListener("submit", (event) => attempt(event, () => byId("pasted").value));
  byId("file").addEventListener("change", (event) => attempt(event, () => readFiles(event.target.files)));
  byId("url-form").addEventListener("submit", (event) => {
    const url = byId("url").value.trim();
    attempt(event, () => fetchTsv(url), url);
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => attempt(event, () => readTransfer(event.dataTransfer)));
  document.addEventListener("paste", (event) => {
    if (!event.target.closest?.("input, textarea")) attempt(event, () => readTransfer(event.clipboardData));
  });
}

/** Rows that were pasted or dropped are in no file that others can reach, so they travel in the link. */
async function share(unsavedText) {
  const state = readState();
  if (unsavedText) {
    const bytes = new Uint8Array(await piped(unsavedText, new CompressionStream("gzip")).arrayBuffer());
    if (bytes.length > LONGEST_LINK)
      return say("Too many rows for a link. Put the TSV in a Gist or at a URL, and open that.");
    state.data = btoa(String.fromCharCode(...bytes));
  }
  const link = new URL(fragmentOf(state), location.href).href;
  const reach = location.protocol === "file:" ? " It works on this computer; host the page to share it." : "";
  try {
    await navigator.clipboard.writeText(link);
    say(`Link copied.${reach}`);
  } catch {
    prompt(`Copy this link.${reach}`, link);
  }
}
