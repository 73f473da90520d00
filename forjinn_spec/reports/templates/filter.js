// Filters the cases. The filters and the chosen case are kept in the address, after its "#".
(() => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const PAGE = 200;
  const byId = (id) => document.getElementById(id);
  const cases = [...document.querySelectorAll(".case")];
  const statusBoxes = [...filters.querySelectorAll("[type=checkbox]")];
  const fields = ["cause", "tag", "search"].map(byId).filter(Boolean);
  const texts = new Map();
  let limit = PAGE;
  let chosen = null;
  let typing = false; // The letters of one search make one step for Back.

  function textOf(item) {
    if (!texts.has(item)) texts.set(item, item.textContent.toLowerCase());
    return texts.get(item);
  }

  function tickedStatuses() {
    return statusBoxes.filter((box) => box.checked).map((box) => box.value);
  }

  function isFiltered() {
    return fields.some((field) => field.value) || statusBoxes.some((box) => !box.checked);
  }

  function apply() {
    const statuses = tickedStatuses();
    const cause = byId("cause")?.value;
    const tag = byId("tag")?.value;
    const words = byId("search").value.trim().toLowerCase();
    let matches = 0;
    let shown = 0;
    for (const item of cases) {
      const fits =
        statuses.includes(item.dataset.status) &&
        (!cause || item.dataset.group === cause) &&
        (!tag || item.dataset.tags.split("\n").includes(tag)) &&
        (!words || textOf(item).includes(words));
      if (fits) matches += 1;
      const visible = fits && (matches <= limit || item === chosen);
      if (visible) shown += 1;
      if (item.hidden === visible) item.hidden = !visible;
    }
    if (chosen?.hidden) chosen = null;
    byId("more").hidden = shown === matches;
    byId("clear").hidden = !isFiltered();
    byId("shown").textContent = matches ? `Showing ${shown} of ${cases.length}` : "No case fits these filters.";
    for (const link of document.querySelectorAll("[data-cause]")) {
      link.setAttribute("aria-current", link.dataset.cause === cause);
    }
  }

  function writeAddress(replace = false) {
    const state = new URLSearchParams();
    if (statusBoxes.some((box) => !box.checked)) state.set("status", tickedStatuses().join(" "));
    for (const field of fields) if (field.value) state.set(field.id, field.value);
    if (chosen) state.set("case", chosen.id.replace("case-", ""));
    const address = new URL(location);
    address.hash = state;
    if (address.href === location.href) return;
    if (replace) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
  }

  function readAddress() {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const box of statusBoxes) box.checked = state.get("status")?.split(" ").includes(box.value) ?? true;
    for (const field of fields) {
      field.value = state.get(field.id) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    // The address may also name a part of a case, such as a label's form.
    chosen = byId(`case-${state.get("case")}`) ?? byId(location.hash.slice(1))?.closest(".case") ?? null;
    typing = false;
    apply();
    if (chosen) show(chosen);
    if (state.has("case")) chosen?.scrollIntoView();
  }

  function show(item) {
    item.open = true;
    item.dispatchEvent(new Event("chosen", { bubbles: true }));
  }

  function clear() {
    for (const box of statusBoxes) box.checked = true;
    for (const field of fields) field.value = "";
  }

  function filtersChanged(bySearch = false) {
    const list = byId("cases").parentElement;
    const scrolledPast = list.getBoundingClientRect().top < 0;
    limit = PAGE;
    apply();
    writeAddress(bySearch && typing);
    typing = bySearch;
    if (scrolledPast) list.scrollIntoView();
  }

  filters.addEventListener("input", (event) => filtersChanged(event.target.id === "search"));
  byId("clear").addEventListener("click", () => {
    clear();
    filtersChanged();
  });
  byId("more").addEventListener("click", () => {
    limit += 5 * PAGE;
    apply();
  });
  byId("causes")?.addEventListener("click", (event) => {
    const link = event.target.closest("[data-cause]");
    if (!link) return;
    event.preventDefault();
    clear();
    byId("cause").value = link.dataset.cause;
    filtersChanged();
    byId("cases").parentElement.scrollIntoView();
    byId("cause").focus({ preventScroll: true });
  });
  byId("cases").addEventListener("click", (event) => {
    const control = event.target.closest(".case > summary, .route > button");
    if (!control) return;
    event.preventDefault();
    const item = control.closest(".case");
    if (item.open && control.matches("summary")) {
      item.open = false;
      if (item === chosen) chosen = null;
    } else {
      chosen = item;
      show(item);
      if (!control.isConnected) item.querySelector(".pane").focus();
    }
    typing = false;
    writeAddress();
  });
  addEventListener("popstate", readAddress);

  document.documentElement.classList.add("scripted");
  readAddress();
})();
