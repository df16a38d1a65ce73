// ClickHouse's HTTP interface, as far as its Java client needs it, before the real engine in chdb.
// Usage: node clickhouse-front.js CHDB FOLDER PORT PASSWORD

const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');

const [library, folder, port, password] = process.argv.slice(2);
const session = new (require(library).Session)(path.join(folder, 'data'));
const inserted = path.join(folder, 'inserted');
const NOT_SETTINGS = new Set(['query', 'query_id', 'database', 'compress', 'decompress', 'enable_http_compression']);
let turn = Promise.resolve();
let replyToLose = null;

/** @type {(request: http.IncomingMessage) => boolean} */
function isSignedIn(request) {
  const basic = Buffer.from(request.headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
  return basic === `urutau:${password}` || request.headers['x-clickhouse-key'] === password;
}

/** @type {(request: http.IncomingMessage, body: Buffer) => Promise<Uint8Array>} */
async function answer(request, body) {
  if (!isSignedIn(request)) {
    throw new Error('Code: 516. DB::Exception: urutau: Authentication failed: password is incorrect. (AUTHENTICATION_FAILED)');
  }
  if (request.url === '/lose-reply') {
    replyToLose = new RegExp(body.toString());
    return new Uint8Array();
  }
  const parameters = new URL(request.url, 'http://server').searchParams;
  let sql = body.toString();
  if (parameters.has('query')) {
    const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.has(name)).map(([name, value]) => `${name} = '${value}'`);
    fs.writeFileSync(inserted, body);
    sql = parameters.get('query').replace(/FORMAT \w+\s*$/, (format) => `FROM INFILE '${inserted}' SETTINGS ${settings} ${format}`);
  }
  const result = await session.queryAsync(sql, { format: request.headers['x-clickhouse-format'] ?? 'TabSeparated' });
  if (replyToLose?.test(sql)) {
    replyToLose = null;
    request.socket.destroy();
  }
  return result.bytes();
}

http
  .createServer((request, response) => {
    const parts = [];
    request.on('data', (part) => parts.push(part));
    request.on('end', () => {
      turn = turn
        .then(() => answer(request, Buffer.concat(parts)))
        .then(
          (bytes) => response.writeHead(200, { 'X-ClickHouse-Timezone': 'UTC', 'X-ClickHouse-Summary': '{}' }).end(bytes),
          (error) => response.writeHead(500, { 'X-ClickHouse-Exception-Code': error.message.match(/Code: (\d+)/)?.[1] ?? '1001' }).end(error.message),
        );
    });
  })
  .listen(Number(port), '127.0.0.1', () => console.log('ready'));
