// The HTTP API, as the page calls it.

export class Failure extends Error {
  constructor({ error, detail }) {
    super(detail);
    this.code = error;
  }
}

/** Send a request and return its response, or throw a Failure. Empty parameters are left out. */
export async function call(method, path, parameters = {}, options = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(pairs)}`, { method, ...options });
  } catch {
    throw new Failure({
      error: "offline",
      detail: "The server does not answer. Check that “unshade serve” is still running.",
    });
  }
  if (!response.ok) throw new Failure(await response.json());
  return response;
}

export const json = async (...request) => (await call(...request)).json();

export const picture = async (path, parameters) =>
  createImageBitmap(await (await call("GET", path, parameters)).blob());

/** Hand a response to the browser as a download; returns the server's notes on the file. */
export async function save(response) {
  const link = document.createElement("a");
  const [, name] = response.headers.get("Content-Disposition").split("UTF-8''");
  link.download = decodeURIComponent(name);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return JSON.parse(response.headers.get("Unshade-Notes") ?? "[]");
}
