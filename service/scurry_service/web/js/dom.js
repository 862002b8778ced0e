// Builds elements. A string child always becomes text, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  return replace(element, children);
}

/** Children may be nested in arrays; false and undefined are left out. */
export function replace(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

export function select(choices, chosen, attributes) {
  const options = Object.entries(choices).map(([value, label]) =>
    html("option", { value, selected: value === chosen }, label),
  );
  return html("select", attributes, options);
}

export function field(label, control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/** A form whose submit button is off while `submit` is at work. */
export function form(submit, attributes, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    const submitter = element.querySelector("[type=submit]");
    submitter.disabled = true;
    await submit().catch(notify);
    submitter.disabled = false;
  }
  const element = html("form", { onsubmit, ...attributes }, children);
  return element;
}

export function dialog(title, ...children) {
  const element = html(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    html(
      "header",
      {},
      html("h2", {}, title),
      button("Close", () => element.close()),
    ),
    children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

export const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase());

export const count = (number, noun, plural = `${noun}s`) =>
  `${number} ${number === 1 ? noun : plural}`;

export const list = (words) => new Intl.ListFormat("en-GB").format(words);

let noticeTimer;

export function notify(error) {
  if (error.name === "AbortError") return;
  const notice = document.getElementById("notice");
  notice.textContent = sentence(error.message);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 8000);
}
