// A language's table shows the rows that fit every control of its form.
function filter(box) {
  const names = [...box.querySelectorAll("th")].map(cell => cell.textContent);
  const typed = box.querySelector("input").value.trim(), [name, ...value] = typed.split("=");
  const wanted = [...box.querySelectorAll("select")]
    .filter(select => select.selectedIndex)
    .map(select => [Number(select.dataset.column), select.value]);
  const column = value.length ? names.indexOf(name.trim()) : -1;
  if (column >= 0) wanted.push([column, value.join("=").trim()]);
  let shown = 0;
  for (const row of box.querySelectorAll("tbody tr")) {
    const cells = [...row.cells].map(cell => cell.textContent);
    row.hidden = !wanted.every(([i, text]) => cells[i] === text)
      || (column < 0 && !cells.some(cell => cell.includes(typed)));
    shown += !row.hidden;
  }
  box.querySelector("output").value = `${shown} shown`;
}
for (const box of document.querySelectorAll(".language")) {
  box.addEventListener("input", () => filter(box));
  box.addEventListener("submit", event => event.preventDefault());
  // After Back, a browser may put the controls' values back without an input event.
  addEventListener("pageshow", () => setTimeout(filter, 0, box));
}
