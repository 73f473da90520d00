// The body of a custom tool that answers from mocks. stubs.py declares ENCODED and `declared` before it.
// It runs in the server's sandbox, so it uses no library, and never holds two opening braces in a row.

const stub = JSON.parse(decodeURIComponent(ENCODED));
const JSON_NUMBER = /^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$/;
const LONGEST_REPORTED_TEXT = 80;

function has(object, key) {
  return Object.prototype.hasOwnProperty.call(object, key);
}

function isMapping(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function flagAsText(value) {
  return typeof value === "boolean" ? String(value) : value;
}

function asNumber(value) {
  return typeof value === "string" && JSON_NUMBER.test(value) ? Number(value) : value;
}

// The same rule as MockEntry.matches.
function matches(wanted, found) {
  if (isMapping(wanted)) {
    return isMapping(found) && Object.keys(wanted).every((key) => has(found, key) && matches(wanted[key], found[key]));
  }
  if (Array.isArray(wanted)) {
    const isAsLong = Array.isArray(found) && found.length === wanted.length;
    return isAsLong && wanted.every((item, index) => matches(item, found[index]));
  }
  if (typeof wanted === "boolean" || typeof found === "boolean") {
    return flagAsText(wanted) === flagAsText(found);
  }
  if (typeof wanted === "number" || typeof found === "number") {
    return asNumber(wanted) === asNumber(found);
  }
  return wanted === found;
}

// The server makes each argument a global with a dollar sign before its name. A remote sandbox makes it a constant.
function toolArguments() {
  const found = Object.create(null);
  for (const key of Object.keys(globalThis)) {
    if (key.startsWith("$")) found[key.slice(1)] = globalThis[key];
  }
  for (const [name, value] of declared) {
    if (value !== undefined) found[name] = value;
  }
  // The server sets these three itself.
  delete found.flow;
  delete found.vars;
  const takesInput = declared.some(([name]) => name === "input");
  if (found.input === "" && !takesInput) delete found.input;
  return found;
}

function parsedOrText(text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    return text;
  }
}

// The same rule as with_json_read. The step "[]" goes into a list.
function withJsonRead(value, path) {
  if (path.length === 0) {
    const data = typeof value === "string" ? parsedOrText(value) : value;
    return typeof data === "object" && data !== null ? data : value;
  }
  const [step, ...rest] = path;
  if (step === "[]" && Array.isArray(value)) return value.map((item) => withJsonRead(item, rest));
  if (isMapping(value) && has(value, step)) return { ...value, [step]: withJsonRead(value[step], rest) };
  return value;
}

function byKey(pairs) {
  const values = Object.create(null);
  for (const pair of Array.isArray(pairs) ? pairs : []) {
    if (pair.key && pair.value) values[pair.key] = pair.value;
  }
  return values;
}

// What an HTTP node with these settings would send.
function httpRequest(settings) {
  const request = { method: settings.method, url: settings.url, query: byKey(settings.queryParams) };
  if (settings.method !== "GET" && settings.body) {
    request.body = settings.body;
    if (settings.bodyType === "formData") request.body = byKey(settings.body);
    else if (settings.bodyType !== "raw" && typeof settings.body === "string") request.body = parsedOrText(settings.body);
  }
  request.headers = byKey(settings.headers);
  return request;
}

// The server takes an error that holds the word "Aborted" for a cancelled run, so no capital A is left.
function encoded(text) {
  const inHex = (found) => (found.length > 1 ? found.toLowerCase() : "%" + found.charCodeAt(0).toString(16));
  return encodeURIComponent(text).replace(/%..|[A!'()*~]/g, inHex);
}

function stop(reason, call) {
  const shorten = (key, value) => (typeof value === "string" ? value.slice(0, LONGEST_REPORTED_TEXT) : value);
  throw new Error([stub.stopMark, reason, encoded(stub.name), encoded(JSON.stringify(call, shorten))].join(":"));
}

const chatId = String($flow.chatId);
const setNumber = chatId.slice(stub.setStart, stub.setEnd);
if (!chatId.startsWith(stub.chatPrefix) || !has(stub.sets, setNumber)) stop("chat", null);

const given = stub.jsonTexts.reduce(withJsonRead, toolArguments());
const call = stub.isHttp ? httpRequest(JSON.parse(given.request)) : given;
for (const [wanted, result] of stub.answers[stub.sets[setNumber]]) {
  if (matches(wanted, call)) return result;
}
if (stub.isHttp) delete call.headers; // They may hold keys.
stop("call", call);
