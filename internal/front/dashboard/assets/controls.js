// The theme, the keyboard and the buttons that copy. This runs before the page is drawn, so a chosen theme never flashes.
"use strict";
(() => {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = other === system ? "" : other;
    localStorage.setItem("theme", root.dataset.theme);
  }

  // Moves the focus to the next row, or with none in focus to the first one in view.
  function step(direction) {
    const stops = [...document.querySelectorAll("[data-stop]")].filter((stop) => stop.checkVisibility());
    const current = stops.indexOf(document.activeElement);
    const next = current >= 0 ? stops[current + direction] : stops.find((stop) => stop.getBoundingClientRect().top > 0);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "center" });
  }

  // Browsers offer the clipboard only on loopback and over HTTPS. Elsewhere the selection is copied.
  async function copy(button) {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    const copied = await (navigator.clipboard?.writeText(command.textContent).then(() => true, () => false) ?? false);
    button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  const keys = {
    t: switchTheme,
    j: () => step(1),
    k: () => step(-1),
    "/": () => document.querySelector("input[type=search]")?.focus(),
  };
  for (const n of [1, 2, 3, 4, 5]) keys[n] = () => document.querySelector(`.tabs a:nth-child(${n})`)?.click();

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input") || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });
  document.addEventListener("click", (event) => {
    if (event.target.closest(".theme")) switchTheme();
    if (event.target.matches(".copy")) copy(event.target);
  });
})();
