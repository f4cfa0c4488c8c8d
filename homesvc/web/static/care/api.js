// Requests to the box. A refusal becomes an Error that holds the box's own sentence.

export async function request(method, url, body) {
  const raw = body instanceof Blob;
  const options = {
    method,
    headers: body && !raw ? { "content-type": "application/json" } : {},
    body: raw ? body : JSON.stringify(body),
    keepalive: method === "DELETE",
  };
  const answer = await fetch(url, options).catch(() => {
    throw Object.assign(new Error("The box does not answer. Check that it is on, and on the same network."), { status: 0 });
  });
  const content = await answer.json().catch(() => null);
  if (answer.ok) return content;
  const message = content?.error ?? `The box could not do that (${answer.status}).`;
  throw Object.assign(new Error(message), { status: answer.status });
}

export const api = (method, path, body) => request(method, `/care/api${path}`, body);

export const get = (path) => api("GET", path);

/** A tag for paths, which escapes each value: at`/takes/${word}`. */
export const at = (strings, ...values) => String.raw(strings, ...values.map(encodeURIComponent));
