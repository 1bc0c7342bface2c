// The inbox's shortcuts. None submits a form, or puts the focus on a button that would.

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const key = event.key.toLowerCase();
  const rows = [...document.querySelectorAll("#items .whole")];
  const step = { j: 1, k: -1 }[key];
  const target = [...document.querySelectorAll("[data-key]:not([hidden])")].find((each) => each.dataset.key === key);
  if (step && rows.length) {
    const at = rows.findIndex((row) => row.closest("li").contains(document.activeElement));
    rows[Math.min(Math.max(at + step, 0), rows.length - 1)].focus();
  } else if (target) {
    target.matches("a, [type=button]") ? target.click() : target.focus();
  } else {
    return;
  }
  event.preventDefault();
});
