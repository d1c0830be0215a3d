const body = document.querySelector("#documents tbody");
const rows = [...body.rows];
const search = document.querySelector("#search");
const filter = document.querySelector("#filter");
// Without case or accents, so that "jose" finds "José".
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = new Map(rows.map(row => [row, plain(row.textContent)]));

function showMatches() {
  const words = plain(search.value).split(/\s+/);
  for (const row of rows) {
    const isWanted = !filter.value || row.classList.contains(filter.value);
    row.hidden = !(isWanted && words.every(word => texts.get(row).includes(word)));
  }
  const count = rows.filter(row => !row.hidden).length;
  document.querySelector("#shown").textContent = `${count} of ${rows.length} shown`;
}

function sortBy(heading) {
  const isNumber = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const isDescending = before ? before === "ascending" : isNumber;
  const value = row => row.cells[heading.cellIndex].dataset.value;
  const order = isNumber
    ? (a, b) => value(a) - value(b)
    : (a, b) => value(a).localeCompare(value(b), undefined, { numeric: true });
  body.append(...rows.sort((a, b) => (isDescending ? order(b, a) : order(a, b))));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

for (const button of document.querySelectorAll("#documents th button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
search.addEventListener("input", showMatches);
filter.addEventListener("change", showMatches);
// A browser restores the controls when its Back button returns here.
addEventListener("pageshow", () => setTimeout(showMatches));
document.querySelector(".controls").hidden = false;
