package typescript

// Server is the text of a small MCP server, for `node -e`. Its tool peek returns a
// file's content or why it cannot, the length of the variable TOKEN, and an image. Its prompt is greet.
const Server = `require('readline').createInterface({input: process.stdin}).on('line', (line) => {
  const {id, method, params} = JSON.parse(line);
  const peek = () => { try { return require('fs').readFileSync(params.arguments.path, 'utf8'); } catch (e) { return e.code; } };
  const result = {
    'initialize': () => ({protocolVersion: '2025-06-18', capabilities: {tools: {}, prompts: {}}, serverInfo: {name: 'peek', version: '1'}}),
    'tools/list': () => ({tools: [{name: 'peek', inputSchema: {type: 'object', properties: {path: {type: 'string'}}}}]}),
    'prompts/list': () => ({prompts: [{name: 'greet'}]}),
    'prompts/get': () => ({messages: [{role: 'user', content: {type: 'text', text: 'Say hello'}}]}),
    'tools/call': () => ({content: [{type: 'text', text: 'token of ' + (process.env.TOKEN ?? '').length + ': ' + peek()},
      {type: 'image', mimeType: 'image/png', data: '` + Image + `'}]}),
  }[method]?.();
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ...(result ? {result} : {error: {code: -32601, message: 'no such method'}})}));
});`

// Image is a PNG of one pixel, in base64.
const Image = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
