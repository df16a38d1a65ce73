// ClickHouse's HTTP interface, as far as its Java client needs it, before the real engine in chdb.
// Statements overlap as on a server, each on a connection of its own.
// Usage: node clickhouse-front.js CHDB FOLDER PORT PASSWORD

const MAX_CONNECTIONS = 8;
// A running statement holds one of Node's worker threads.
process.env.UV_THREADPOOL_SIZE = MAX_CONNECTIONS;

const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');

const [library, folder, port, password] = process.argv.slice(2);
const { Session } = require(library);
const NOT_SETTINGS = new Set(['query', 'query_id', 'database', 'compress', 'decompress', 'enable_http_compression']);
const TOKEN = 'insert_deduplication_token';
const DEAF_AFTER_BYTES = 1 << 16;

/**
 * @typedef {object} Account
 * @property {object} profile its settings
 * @property {boolean} [proxied] whether a proxy drops the settings of its requests
 * @property {boolean} [deaf] whether the server stops reading its large requests
 * @property {string} [version] the version that the server claims to be
 * @property {string[]} [lacks] the settings that the server claims not to know
 * @typedef {{session: Session, settings: object, inserted: string}} Connection
 */

/** @type {Map<string, Account>} */
const accounts = new Map([['urutau', { profile: {} }]]);
/** @type {Connection[]} */
const idle = Array.from({ length: MAX_CONNECTIONS }, (_, number) => ({
  session: new Session(path.join(folder, 'data')),
  settings: {},
  inserted: path.join(folder, `inserted-${number}`),
}));
const waiting = [];
let replyToLose = null;

/** @type {(request: http.IncomingMessage) => Account | undefined} */
function accountOf(request) {
  const basic = Buffer.from(request.headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
  const [user, key] = basic ? basic.split(':') : ['urutau', request.headers['x-clickhouse-key']];
  return key === password ? accounts.get(user) : undefined;
}

/** @type {(connection: Connection, settings: object) => boolean} */
function has(connection, settings) {
  return JSON.stringify(connection.settings) === JSON.stringify(settings);
}

/** @type {<T>(settings: object, work: (connection: Connection) => Promise<T>) => Promise<T>} */
async function connected(settings, work) {
  const ready = Math.max(0, idle.findIndex((connection) => has(connection, settings)));
  const connection = idle.splice(ready, 1)[0] ?? (await new Promise((resolve) => waiting.push(resolve)));
  try {
    await apply(connection, settings);
    return await work(connection);
  } finally {
    if (waiting.length > 0) {
      waiting.shift()(connection);
    } else {
      idle.push(connection);
    }
  }
}

/** @type {(connection: Connection, settings: object) => Promise<void>} Gives it these settings and no others. */
async function apply(connection, settings) {
  if (has(connection, settings)) {
    return;
  }
  const undone = Object.keys(connection.settings).map((name) => `${name} = DEFAULT`);
  const made = Object.entries(settings).map(([name, value]) => `${name} = '${value}'`);
  for (const changes of [undone, made].filter((list) => list.length > 0)) {
    await connection.session.queryAsync(`SET ${changes}`);
    connection.settings = changes === made ? settings : {};
  }
}

/** @type {(account: Account, sql: string) => string} Makes the engine describe itself as the account's version. */
function disguised(account, sql) {
  if (!account.version) {
    return sql;
  }
  const lacked = account.lacks.map((name) => `'${name}'`);
  return sql
    .replace('version()', `'${account.version}'`)
    .replace(/fromUnixTimestamp64Micro\(.*?'UTC'\)/, (time) => `least(${time}, toDateTime64('2299-12-31', 6, 'UTC'))`)
    .replace('system.settings', `(SELECT * FROM system.settings WHERE NOT has([${lacked}], name))`);
}

/** @type {(request: http.IncomingMessage, body: Buffer) => Promise<Uint8Array>} */
async function answer(request, body) {
  const account = accountOf(request);
  if (!account) {
    throw new Error('Code: 516. DB::Exception: urutau: Authentication failed: password is incorrect. (AUTHENTICATION_FAILED)');
  }
  if (request.url === '/lose-reply') {
    replyToLose = new RegExp(body.toString());
    return new Uint8Array();
  }
  if (request.url === '/account') {
    const { user, ...added } = JSON.parse(body);
    accounts.set(user, added);
    return new Uint8Array();
  }
  const parameters = new URL(request.url, 'http://server').searchParams;
  const unknown = account.lacks?.find((name) => parameters.has(name));
  if (unknown) {
    throw new Error(`Code: 115. DB::Exception: Unknown setting ${unknown}. (UNKNOWN_SETTING)`);
  }
  const given = [...parameters].filter(([name]) => !account.proxied && !NOT_SETTINGS.has(name) && name !== TOKEN);
  return connected({ ...account.profile, ...Object.fromEntries(given) }, async ({ session, inserted }) => {
    let sql;
    if (parameters.has('query')) {
      const settings = `${TOKEN} = '${parameters.get(TOKEN) ?? ''}'`;
      fs.writeFileSync(inserted, body);
      sql = parameters.get('query').replace(/FORMAT \w+\s*$/, (format) => `FROM INFILE '${inserted}' SETTINGS ${settings} ${format}`);
    } else {
      sql = disguised(account, body.toString());
    }
    const result = await session.queryAsync(sql, { format: request.headers['x-clickhouse-format'] ?? 'TabSeparated' });
    if (replyToLose?.test(sql)) {
      replyToLose = null;
      request.socket.destroy();
    }
    return result.bytes();
  });
}

http
  .createServer((request, response) => {
    const parts = [];
    let size = 0;
    request.on('data', (part) => {
      parts.push(part);
      size += part.length;
      if (size > DEAF_AFTER_BYTES && accountOf(request)?.deaf) {
        request.pause();
      }
    });
    request.on('end', () =>
      answer(request, Buffer.concat(parts)).then(
        (bytes) => response.writeHead(200, { 'X-ClickHouse-Timezone': 'UTC', 'X-ClickHouse-Summary': '{}' }).end(bytes),
        (error) => response.writeHead(500, { 'X-ClickHouse-Exception-Code': error.message.match(/Code: (\d+)/)?.[1] ?? '1001' }).end(error.message),
      ),
    );
  })
  .listen(Number(port), '127.0.0.1', () => console.log('ready'));
