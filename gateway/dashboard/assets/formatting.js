// Writing Markdown's marks into a text field.

/** What goes before and after the selection. A block begins a line.
 * @type {Record<string, {marks: [string, string], block?: string}>} */
export const FORMATS = {
  bold: { marks: ["**", "**"] },
  italic: { marks: ["*", "*"] },
  code: { marks: ["`", "`"] },
  link: { marks: ["[[", "]]"] },
  heading: { marks: ["## ", ""], block: "Heading" },
  list: { marks: ["- ", ""], block: "List" },
  numbers: { marks: ["1. ", ""], block: "Numbered list" },
  task: { marks: ["- [ ] ", ""], block: "Task" },
  quote: { marks: ["> ", ""], block: "Quote" },
  table: { marks: ["| ", " | Column |\n| --- | --- |\n|  |  |\n"], block: "Table" },
  fence: { marks: ["```\n", "\n```\n"], block: "Code" },
  maths: { marks: ["$$\n", "\n$$\n"], block: "Maths" },
  image: { marks: ["![Description](", ")"], block: "Image" },
  widget: { marks: ["```widget\n", "\n```\n"], block: "Widget" },
};

/**
 * As if it were typed, so that it can be undone.
 * @param {HTMLTextAreaElement} field
 * @param {number} start
 * @param {number} end
 * @param {string} text
 */
export function replace(field, start, end, text) {
  field.focus();
  field.setSelectionRange(start, end);
  if (document.activeElement === field && document.execCommand("insertText", false, text)) return;
  // On a narrow screen the preview hides the field.
  field.setRangeText(text);
  field.dispatchEvent(new Event("input"));
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {string} name
 */
export function format(field, name) {
  const {
    marks: [before, after],
    block,
  } = FORMATS[name];
  const { value, selectionStart, selectionEnd: end } = field;
  const start = block ? value.slice(0, selectionStart).lastIndexOf("\n") + 1 : selectionStart;
  const inner = after ? value.slice(start, end) : value.slice(start, end).replaceAll("\n", `\n${before}`);
  replace(field, start, end, before + inner + after);
  const caret = start + before.length + inner.length;
  field.setSelectionRange(caret, caret);
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {number} line From 1.
 */
export function toggleTask(field, line) {
  const lines = field.value.split("\n");
  const box = /\[[ xX]\]/.exec(lines[line - 1] ?? "");
  if (!box) return;
  const at = lines.slice(0, line - 1).reduce((sum, own) => sum + own.length + 1, box.index + 1);
  replace(field, at, at + 1, box[0] === "[ ]" ? "x" : " ");
}
