// All that the tablet shows comes from the box's catalogues.

let book = { sentences: {}, labels: {} };

export function setBook(next) {
  book = next;
  document.documentElement.lang = book.language;
  document.title = say("title");
}

export const knows = (name) => Object.hasOwn(book.sentences, name);

export const label = (word) => (Object.hasOwn(book.labels, word) ? book.labels[word] : word);

export function say(name, words = [], numbers = {}) {
  const values = { words: words.map(label).join(" "), ...numbers };
  return (book.sentences[name] ?? "").replace(/\{(\w+)\}/g, (_, key) => values[key]);
}
