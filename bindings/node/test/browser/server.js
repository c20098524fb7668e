// Serves a folder to a browser: by default the checkout, and to this machine alone.
'use strict';
const { once } = require('node:events');
const { readFile } = require('node:fs/promises');
const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');

const ROOT = path.join(__dirname, '../../../..');
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.json': 'application/json', '.png': 'image/png', '.svg': 'image/svg+xml' };
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** Starts a server. `files` maps further paths to their contents, and can be added to later. `onPost` gets what a page posts. */
async function serve({ root = ROOT, files = {}, headers = {}, onPost, port = 0, host = '127.0.0.1' } = {}) {
  const server = http.createServer(async (request, response) => {
    if (request.method === 'POST') onPost?.(await text(request));
    const { pathname } = new URL(`http://localhost/${request.url.replace(/^\/+/, '')}`);
    const name = pathname.endsWith('/') ? `${pathname}index.html` : pathname;
    const body = files[name] ?? (await readFile(path.join(root, name)).catch(() => undefined));
    response.writeHead(body === undefined ? 404 : 200, { 'Content-Type': TYPES[path.extname(name)] ?? 'application/octet-stream', ...headers });
    response.end(body);
  });
  await once(server.listen(port, host), 'listening');
  const close = () => server.close().closeAllConnections();
  return { origin: `http://${host}:${server.address().port}`, files, close };
}

module.exports = { ISOLATION, ROOT, serve };
