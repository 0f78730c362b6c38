// Requests to the gateway.

export class Refusal extends Error {
  /** @param {{code: string, message: string}} problem */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} route A method and a path.
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function request(route, body, signal) {
  const [method, path] = route.split(" ");
  const response = await fetch(path, { method, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("Lantern is not answering; start it and try again.");
  });
  if (!response.ok) throw new Refusal(await response.json());
  return response;
}

/**
 * @param {string} route
 * @param {unknown} [body]
 */
export async function send(route, body) {
  return JSON.parse((await (await request(route, body)).text()) || "{}");
}

/**
 * The data of each server-sent event in the reply.
 * @param {Response} response
 */
export async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}
