// The only way in which the page makes elements. A string becomes a text node, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Nested lists are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

/** `h("p.note", {title: "…", onclick() {}}, "text")`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = filled(document.createElement(tag), attributes, rest);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
