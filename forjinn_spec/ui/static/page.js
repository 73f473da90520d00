// What the server sends back is HTML from its own escaping templates.
const byId = (id) => document.getElementById(id);

// Of overlapping requests, only the latest may fill its place.
function filler(place) {
  let latest = 0;
  return async (address, options) => {
    const mine = ++latest;
    const response = await fetch(address, options);
    const html = await response.text();
    if (mine === latest && response.ok) place.innerHTML = html;
    return response;
  };
}

function editor(form) {
  const text = form.elements.text;
  const showProblems = filler(byId("problems"));
  let timer;
  let unsaved = false;
  const number = () => (byId("numbers").textContent = text.value.split("\n").map((_, i) => i + 1).join("\n") + "\n\n");
  number();
  text.addEventListener("scroll", () => (byId("numbers").scrollTop = text.scrollTop));
  text.addEventListener("input", () => {
    unsaved = true;
    byId("state").textContent = "Not saved yet.";
    number();
    clearTimeout(timer);
    timer = setTimeout(() => showProblems("/check", { method: "POST", body: new URLSearchParams(new FormData(form)) }), 250);
  });
  form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

function chat(form) {
  // Enter belongs to the part of the form that it is pressed in.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    event.preventDefault();
    const action = event.target.closest("[data-submit]")?.dataset.submit;
    if (action) form.querySelector(`button[value="${action}"]`).click();
  });
  // A second click would send the turn twice.
  form.addEventListener("submit", () => setTimeout(() => form.querySelectorAll("button").forEach((b) => (b.disabled = true))));
  const showFields = filler(byId("fields"));
  byId("check")?.addEventListener("change", (event) => showFields(`/chat/fields?check=${event.target.value}`));
}

async function follow(place) {
  const show = filler(place);
  while ((await show("/running?part")).status === 200) await new Promise((resolve) => setTimeout(resolve, 300));
  location.replace("/running");
}

if (byId("editor")) editor(byId("editor"));
if (byId("chat")) chat(byId("chat"));
if (byId("progress")) follow(byId("progress"));
const labelled = byId(decodeURIComponent(location.hash.slice(1)));
for (let part = labelled?.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
labelled?.querySelector("[aria-pressed=true]")?.focus();
