// Serves some tarballs as npm's registry would, on this machine.
'use strict';
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');

/** Gives the server, which the caller closes, and its address. */
module.exports = async function serve(folder) {
  const files = new Map();
  const server = http.createServer((request, response) => {
    const body = files.get(decodeURIComponent(request.url));
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `http://127.0.0.1:${server.address().port}`;
  for (const file of fs.readdirSync(folder)) {
    const manifest = JSON.parse(execFileSync('tar', ['-xOf', file, 'package/package.json'], { cwd: folder }));
    const { name, version } = manifest;
    const versions = { [version]: { ...manifest, dist: { tarball: `${address}/${file}` } } };
    files.set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
    files.set(`/${file}`, fs.readFileSync(path.join(folder, file)));
  }
  return { server, address };
};
