const all = (selector) => document.querySelectorAll(selector);

function control(id, update) {
  const element = document.getElementById(id);
  if (!element) return;
  element.addEventListener("input", () => update(element));
  update(element);
}

control("mistake-filter", ({ value }) => {
  all("#mistakes .card").forEach((card) => card.classList.toggle("off", value !== "" && card.dataset.class !== value));
});
control("clip-filter", ({ value }) => {
  all("#paths polyline").forEach((path) => {
    path.classList.toggle("chosen", path.dataset.clip === value);
    path.classList.toggle("off", value !== "" && path.dataset.clip !== value);
  });
});
for (const layer of ["tiles", "paths"]) {
  control(`show-${layer}`, ({ checked }) => document.getElementById(layer).classList.toggle("off", !checked));
}
control("threshold", ({ value, dataset }) => {
  document.getElementById("threshold-effect").textContent = JSON.parse(dataset.effects)[value];
});
