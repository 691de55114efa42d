// Light or dark: the system's, until the operator picks the other.

const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
const apply = () => (document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "");

export function switchTheme() {
  const next = (localStorage.getItem("theme") ?? systemTheme()) === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  apply();
}

apply();
