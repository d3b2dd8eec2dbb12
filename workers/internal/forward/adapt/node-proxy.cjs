// Sends fetch, http and https through HTTPS_PROXY, in a Node that is too old
// for NODE_USE_ENV_PROXY. Every node process loads this, so it does little until used.
'use strict';

const address = process.env.HTTPS_PROXY;
if (address && !(process.allowedNodeEnvironmentFlags || new Set()).has('--use-env-proxy')) {
  const http = require('http');
  const https = require('https');
  const request = http.request; // before a test's mocks replace it

  const isDirect = (host) =>
    !host || ['0.0.0.0', '::'].concat((process.env.NO_PROXY || '').split(',')).includes(host.replace(/^\[|\]$/g, ''));

  const tunnel = (host, port, done) => {
    const proxy = new URL(address);
    const target = (/^[^[].*:|^:/.test(host) ? `[${host}]` : host) + ':' + port;
    const headers = { host: target };
    if (proxy.password) {
      const login = decodeURIComponent(proxy.username) + ':' + decodeURIComponent(proxy.password);
      headers['proxy-authorization'] = 'Basic ' + Buffer.from(login).toString('base64');
    }
    const createConnection = () => require('net').connect(proxy.port, proxy.hostname);
    request({ method: 'CONNECT', path: target, headers, createConnection })
      .once('error', done)
      .once('connect', (answer, socket, head) => {
        if (answer.statusCode === 200) {
          if (head.length) socket.unshift(head);
          return done(null, socket);
        }
        socket.destroy();
        const reason = head.toString().trim() || `the proxy answered ${answer.statusCode} for ${target}`;
        done(Object.assign(new Error(reason), { code: 'ECONNREFUSED' }));
      })
      .end();
  };

  for (const { Agent } of [http, https]) {
    const connect = Agent.prototype.createConnection;
    Agent.prototype.createConnection = function (options, done) {
      // A caller with no callback needs its socket at once.
      if (typeof done !== 'function' || options.socket || options.socketPath || isDirect(options.host)) {
        return connect.apply(this, arguments);
      }
      tunnel(options.host, options.port, (error, socket) => {
        if (error || Agent === http.Agent) return done(error, socket);
        done(null, connect.call(this, Object.assign({}, options, { socket })));
      });
    };
  }

  const connectForFetch = ({ hostname, port, protocol, servername }, done) => {
    const net = require('net');
    const host = hostname.replace(/^\[|\]$/g, '');
    const secure = protocol === 'https:';
    const settle = (socket, event, next) => {
      socket.once('error', done).once(event, () => next(null, socket.removeListener('error', done)));
    };
    const connected = (error, socket) => {
      if (error || !secure) return done(error, socket);
      const name = servername || (net.isIP(host) ? undefined : host);
      settle(require('tls').connect({ socket, host, servername: name, ALPNProtocols: ['http/1.1'] }), 'secureConnect', done);
    };
    port = port || (secure ? 443 : 80);
    if (isDirect(host)) settle(net.connect({ host, port, autoSelectFamily: true }), 'connect', connected);
    else tunnel(host, port, connected);
  };

  const builtIn = globalThis.fetch;
  if (builtIn) {
    const key = Symbol.for('undici.globalDispatcher.1');
    let ready = false;
    globalThis.fetch = function fetch(...args) {
      if (!ready) {
        ready = true;
        new Headers(); // loads undici, which makes its default dispatcher
        const Dispatcher = globalThis[key] && globalThis[key].constructor;
        // A dispatcher of another kind is the program's own choice.
        if (Dispatcher && Dispatcher.name === 'Agent') globalThis[key] = new Dispatcher({ connect: connectForFetch });
      }
      return builtIn(...args);
    };
  }
}
