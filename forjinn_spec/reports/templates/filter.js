(() => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const PAGE = 200;
  const cases = [...document.querySelectorAll(".case")];
  const more = document.getElementById("more");
  const texts = new Map();
  let limit = PAGE;

  function textOf(item) {
    if (!texts.has(item)) texts.set(item, item.textContent.toLowerCase());
    return texts.get(item);
  }

  function apply() {
    const statuses = [...filters.querySelectorAll("input:checked")].map((box) => box.value);
    const tag = document.getElementById("tag")?.value;
    const words = document.getElementById("search").value.trim().toLowerCase();
    let matches = 0;
    for (const item of cases) {
      const fits =
        statuses.includes(item.dataset.status) &&
        (!tag || item.dataset.tags.split("\n").includes(tag)) &&
        (!words || textOf(item).includes(words));
      item.hidden = !fits || ++matches > limit;
    }
    more.hidden = matches <= limit;
    document.getElementById("shown").textContent = `Showing ${Math.min(matches, limit)} of ${cases.length}`;
  }

  filters.addEventListener("input", () => {
    limit = PAGE;
    apply();
  });
  more.addEventListener("click", () => {
    limit += 5 * PAGE;
    apply();
  });
  apply();
})();
