// How the user hands rows in: the dialog, paste and drop. And the notice that says how loading goes.

function showProgress(address, bytes) {
  const text = `Loading ${address}${bytes ? `: ${counted(Math.ceil(bytes / 1000), "kB", "kB")}` : "…"}`;
  const shownText = byId("notice").querySelector("progress + span");
  if (shownText) return setChildren(shownText, text);
  const cancel = html("button", { class: "plain", onclick: () => go(BLANK) }, "Cancel");
  setChildren(byId("notice"), html("progress", { "aria-label": "Loading" }), html("span", {}, text), cancel);
}

/** The message stays until other rows are loaded. */
function showFailure(error, retry) {
  setChildren(
    byId("notice"),
    html("span", { role: "alert" }, `Not loaded: ${error.message}.`),
    retry && html("button", { class: "plain", onclick: retry }, "Try again"),
  );
}

const clearNotice = () => setChildren(byId("notice"));

function watchLoader(reload) {
  const dialog = byId("loader");
  const attempt = async (event, action) => {
    event.preventDefault();
    try {
      await action();
      dialog.close();
    } catch (error) {
      if (dialog.open) byId("loader-error").textContent = error.message;
      else say(`Not loaded: ${error.message}`);
    }
  };
  const openFiles = async (files) =>
    openText((await Promise.all([...files].map(async (file) => decode(await file.arrayBuffer())))).join("\n"));
  const openTransfer = (data) => (data.files.length ? openFiles(data.files) : openText(data.getData("text/plain")));
  const openUrl = (url) => {
    webAddress(url);
    if (url === readState().url) reload();
    else go({ ...BLANK, url });
  };

  byId("open").addEventListener("click", () => {
    byId("loader-error").textContent = "";
    dialog.showModal();
  });
  byId("paste-form").addEventListener("submit", (event) => attempt(event, () => openText(byId("pasted").value)));
  byId("file").addEventListener("change", (event) => attempt(event, () => openFiles(event.target.files)));
  byId("url-form").addEventListener("submit", (event) => attempt(event, () => openUrl(byId("url").value.trim())));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => attempt(event, () => openTransfer(event.dataTransfer)));
  document.addEventListener("paste", (event) => {
    if (!event.target.closest?.("dialog[open], #search")) attempt(event, () => openTransfer(event.clipboardData));
  });
}
