export default function tearDown() {
  return globalThis.stopTestServices();
}
