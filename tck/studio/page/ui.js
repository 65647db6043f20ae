// Building elements, and telling the user. Text only ever becomes text nodes.

export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...rest);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child && child !== true));
  return element;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const some = (count, word, words = `${word}s`) => `${count.toLocaleString("en")} ${count === 1 ? word : words}`;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Good news goes by itself. A warning or a fault stays until it is dismissed, and may offer `remedies`.
export function notice(text, tone = "", ...remedies) {
  const board = document.getElementById("notices");
  for (const old of [...board.children]) {
    if (!old.className || (old.firstChild.textContent === text && old.childElementCount === 2)) old.remove();
  }
  const line = h(`.${tone}`, h("span", text), remedies, tone && h("button.quiet", { onclick: () => line.remove() }, "OK"));
  board.append(line);
  if (!tone) setTimeout(() => line.remove(), 4000);
  return line;
}

export const complain = (error) => notice(error.message, "fault");

// It cannot be pressed again until its work is over.
export function button(spec, label, work, properties = {}) {
  const onclick = async ({ currentTarget: pressed }) => {
    if (pressed.ariaBusy === "true") return;
    pressed.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      complain(error);
    }
    pressed.ariaBusy = "false";
  };
  return h(`button.${spec}`, { type: "button", onclick, ...properties }, label);
}

export const link = (screen, label, spec = "primary") => h(`a.button.${spec}`, { href: `#${screen}` }, label);
export const next = (text, screen, label) => h(".next", h("p", text), screen && link(screen, label));
export const hero = (title, text, ...rest) => h("section.card.hero", h("h1", title), h("p.soft", text), rest);
export const needsModel = (why) => hero("Train a model first", why, link("train", "Go to Train"));
export const bar = (name, value, share) => h(".bar", { "--share": percent(share) }, h("span.name", name), h("span", value));
export const picture = (src, alt = "") => h("img.picture", { src, alt, loading: "lazy" });

export function select(label, options, chosen, choose) {
  const onchange = ({ target }) => choose(options[target.selectedIndex][0]);
  const listed = options.map(([value, text]) => h("option", { selected: value === chosen }, text));
  return h("select", { id: `select-${label}`, "aria-label": label, onchange }, listed);
}

export function dialog(title, ...content) {
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, h("form", { method: "dialog" }, h("h2", title), content));
  document.body.append(box);
  box.showModal();
  return box;
}

// `build` makes the content, given the function that ends the dialog with an answer. Closing it answers null.
export function ask(title, build) {
  return new Promise((resolve) => {
    const answer = (value) => {
      resolve(value);
      box.close();
    };
    const box = dialog(title, build(answer));
    box.addEventListener("close", () => resolve(null));
    box.querySelector("input[type=text]")?.select();
  });
}

// A dialog whose OK calls `save`. If that is refused, it stays as it is, with the reason. Gives whether it was saved.
export function askUntilSaved(title, content, save) {
  const refusal = h("p.poor", { role: "alert" });
  return ask(title, (give) => {
    const onclick = (event) => {
      event.preventDefault();
      if (event.target.form.reportValidity()) save().then(() => give(true), (error) => fill(refusal, error.message));
    };
    return [content, refusal, h(".row", h("button.primary", { onclick }, "OK"), button("", "Cancel", () => give(null)))];
  });
}

export const keyed = (spec, key, text, work) => [key.toLowerCase(), button(spec, [h("kbd", key), text], work)];

// For `onKey`, from a Map of `keyed` buttons. A second key must not answer the same question again.
export const pressing = (keys) => (key) => [...keys.values()].some((each) => each.ariaBusy === "true") || keys.get(key)?.click();
