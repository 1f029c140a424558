// Preloaded into server-everything, which would otherwise listen on every interface.
const { Server } = process.getBuiltinModule('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
};
