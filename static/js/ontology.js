// Conveniences only: an ontology's pages work without this file.

document.addEventListener("keydown", (event) => {
  const search = document.querySelector('[aria-keyshortcuts="/"]');
  if (event.key !== "/" || !search || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  search.select();
});

// In the overview, the table under the pointer or the focus stands out with its joins and its neighbours.
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const drawing = document.querySelector(".overview");
    if (!drawing) return;
    const name = target.closest(".overview .table")?.dataset.table;
    const near = new Set();
    for (const join of drawing.querySelectorAll(".join")) {
      const ends = [join.dataset.source, join.dataset.target];
      if (join.classList.toggle("near", ends.includes(name))) ends.forEach((end) => near.add(end));
    }
    for (const table of drawing.querySelectorAll(".table")) table.classList.toggle("near", near.has(table.dataset.table));
  });
}

document.addEventListener("change", ({ target }) => {
  const queue = target.closest(".queue");
  if (!queue) return;
  const [all, ...boxes] = queue.querySelectorAll('[name="facts"]');
  if (target === all) boxes.forEach((box) => (box.checked = all.checked));
  else all.checked = false;
  const count = all.checked ? Number(all.dataset.all) : boxes.filter((box) => box.checked).length;
  all.indeterminate = !all.checked && count > 0;
  queue.querySelector("output").value = count ? `${count.toLocaleString("en")} selected` : "";
});

// A refusal of the whole request has nothing in it for `hx-select`, and would leave a blank where the form was.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const form = detail.requestConfig.elt;
  if (detail.xhr.status < 400 || !form.matches("form")) return;
  const refusal = new DOMParser().parseFromString(detail.serverResponse, "text/html").querySelector(".notice");
  const other = detail.xhr.status === 413 ? "That is too large to send from a page." : "Assay did not answer. Try again.";
  const notice = { className: "notice bad unsent", role: "alert", textContent: refusal?.textContent ?? other };
  detail.shouldSwap = false;
  form.ariaBusy = null;
  form.querySelector(".unsent")?.remove();
  form.append(Object.assign(document.createElement("p"), notice));
});
