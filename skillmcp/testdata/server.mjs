// Serves a folder of skills with the official TypeScript SDK: node server.mjs FOLDER http|stdio
// Over HTTP it listens on loopback, and prints its URL.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { loadSkills } from '@modelcontextprotocol/server/ext/skills/node';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const [folder, mode] = process.argv.slice(2);

async function newServer() {
  const server = new McpServer({ name: 'official', version: '1' });
  (await loadSkills(folder)).attach(server);
  return server;
}

if (mode === 'stdio') {
  await (await newServer()).connect(new StdioServerTransport());
} else {
  const handler = createMcpHandler(newServer);
  const listener = createServer(async (req, res) => {
    const body = req.method === 'POST' ? Buffer.concat(await req.toArray()) : undefined;
    const url = `http://${req.headers.host}${req.url}`;
    const answer = await handler.fetch(new Request(url, { method: req.method, headers: req.headers, body }));
    res.writeHead(answer.status, Object.fromEntries(answer.headers));
    if (answer.body) {
      Readable.fromWeb(answer.body).pipe(res);
    } else {
      res.end();
    }
  });
  listener.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
}
