import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Writes a self-signed certificate for a name such as `DNS:example.test` or `IP:127.0.0.1`, and returns its files. */
export function makeCertificate(folder: string, name: string): { cert: string; key: string } {
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const subject = `-subj /CN=meshflow-test -addext subjectAltName=${name}`;
  const options = `req -x509 -newkey rsa:2048 -nodes ${subject} -addext basicConstraints=critical,CA:FALSE`;
  execFileSync('openssl', [...options.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert, key };
}
