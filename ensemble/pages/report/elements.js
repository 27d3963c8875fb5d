// Names reach a page only through textContent, so they never become markup.
const byId = (id) => document.getElementById(id);
const figure = (value, digits = 3) => value.toLocaleString("en-US", { maximumSignificantDigits: digits });

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}
