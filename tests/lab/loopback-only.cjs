// Keeps the lab's server on loopback.
const net = require('net')
const path = require('path')

const LOOPBACK = ['127.0.0.1', 'localhost', '::1']

// The tokenizer that LangChain would download comes from the installed js-tiktoken.
const realFetch = globalThis.fetch
globalThis.fetch = async (address, options) => {
  const tokenizer = String(address?.url ?? address).match(/tiktoken\.pages\.dev\/js\/(\w+)\.json/)?.[1]
  if (!tokenizer) return realFetch(address, options)
  const ranks = require(path.join(process.env.LAB_MODULES, `js-tiktoken/dist/ranks/${tokenizer}.cjs`))
  return new Response(JSON.stringify(ranks.default ?? ranks))
}

// `connect` takes (options), ([options, callback]) or (port, host).
function hostOf(given) {
  const first = Array.isArray(given[0]) ? given[0][0] : given[0]
  if (typeof first === 'object') return first.host
  if (typeof given[1] === 'string') return given[1]
  return null
}

const realConnect = net.Socket.prototype.connect
net.Socket.prototype.connect = function (...given) {
  const host = hostOf(given)
  if (!host || LOOPBACK.includes(host)) return realConnect.apply(this, given)
  process.nextTick(() => this.destroy(new Error(`the lab stays on loopback: ${host}`)))
  return this
}
