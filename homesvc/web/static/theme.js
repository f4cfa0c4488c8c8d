// "auto" follows the device's own wishes for contrast and darkness.

const contrast = matchMedia("(prefers-contrast: more)");
const dark = matchMedia("(prefers-color-scheme: dark)");
let chosen = "auto";

export function setTheme(theme = chosen) {
  chosen = theme;
  const automatic = contrast.matches ? "contrast" : dark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = theme === "auto" ? automatic : theme;
}

contrast.onchange = dark.onchange = () => setTheme();
setTheme();
