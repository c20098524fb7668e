// Serves the checkout to a browser, on this machine alone.
'use strict';
const { readFile } = require('node:fs/promises');
const http = require('node:http');
const path = require('node:path');

const ROOT = path.join(__dirname, '../../../..');
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.json': 'application/json', '.png': 'image/png' };
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** Starts a server. `files` maps further paths to their contents, and can be added to later. */
async function serve({ root = ROOT, files = {}, headers = {} } = {}) {
  const server = http.createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const name = pathname.endsWith('/') ? `${pathname}index.html` : pathname;
    const body = files[name] ?? (await readFile(path.join(root, name)).catch(() => undefined));
    response.writeHead(body === undefined ? 404 : 200, { 'Content-Type': TYPES[path.extname(name)] ?? 'application/octet-stream', ...headers });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, files, close };
}

module.exports = { ISOLATION, ROOT, serve };
