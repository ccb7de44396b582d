// Requests to the rtau that serves this page.

const UNREACHABLE = "rtau cannot be reached. Your earlier answers are saved: run the same command again, and go on here.";

/**
 * @param {string} path
 * @param {string} [method]
 * @param {object} [body] JSON values.
 * @returns {Promise<Response>} Rejects with an Error whose message is for the user.
 */
export async function request(path, method = "GET", body = undefined) {
  let response;
  try {
    response = await fetch(path, { method, body: JSON.stringify(body), keepalive: method === "PUT" });
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (response.ok) return response;
  const isExplained = response.status === 409;
  throw new Error(isExplained ? (await response.json()).error : `rtau failed (${response.status}); see its terminal`);
}

/**
 * As `request`, for an answer in JSON.
 * @returns {Promise<*>}
 */
export async function requestJson(path, method, body) {
  const response = await request(path, method, body);
  return response.json();
}
