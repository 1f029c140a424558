import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

export interface Download {
  /** A gzipped tar file. */
  archiveUrl: string;
  /** The makers' SHA-256 sums, as `sha256sum` writes them. */
  checksumsUrl: string;
}

export interface Program {
  title: string;
  command: string;
  /** The variable that can name the program's file. */
  setting: string;
  condaPackage: string;
  /** Undefined where the makers have no build for this machine. */
  download(): Download | undefined;
}

const MONGODB_VERSION = '8.0.19';
const TEMPORAL_VERSION = '1.8.3';

const machine = `${process.platform}-${process.arch}`;

export const MONGOD: Program = {
  title: 'MongoDB',
  command: 'mongod',
  setting: 'MESHFLOW_MONGOD_PATH',
  condaPackage: 'mongodb=8.0',
  download() {
    const build = {
      'darwin-arm64': 'osx/mongodb-macos-arm64',
      'darwin-x64': 'osx/mongodb-macos-x86_64',
      'linux-arm64': `linux/mongodb-linux-aarch64-${mongodbLinux()}`,
      'linux-x64': `linux/mongodb-linux-x86_64-${mongodbLinux()}`,
    }[machine];
    if (!build) return undefined;
    const archiveUrl = `https://fastdl.mongodb.org/${build}-${MONGODB_VERSION}.tgz`;
    return { archiveUrl, checksumsUrl: `${archiveUrl}.sha256` };
  },
};

export const TEMPORAL: Program = {
  title: 'Temporal',
  command: 'temporal',
  setting: 'MESHFLOW_TEMPORAL_PATH',
  condaPackage: 'temporalio-cli',
  download() {
    const build = {
      'darwin-arm64': 'darwin_arm64',
      'darwin-x64': 'darwin_amd64',
      'linux-arm64': 'linux_arm64',
      'linux-x64': 'linux_amd64',
    }[machine];
    if (!build) return undefined;
    const release = `https://github.com/temporalio/cli/releases/download/v${TEMPORAL_VERSION}`;
    return {
      archiveUrl: `${release}/temporal_cli_${TEMPORAL_VERSION}_${build}.tar.gz`,
      checksumsUrl: `${release}/checksums.txt`,
    };
  },
};

/** MongoDB builds per distribution. The one for Ubuntu 22.04 needs only OpenSSL 3 and glibc 2.35, which most have. */
function mongodbLinux(): string {
  const release: NodeJS.Dict<string> = existsSync('/etc/os-release')
    ? parseEnv(readFileSync('/etc/os-release', 'utf8'))
    : {};
  const byPlatform: Record<string, string> = {
    'platform:el8': 'rhel8',
    'platform:el9': 'rhel93',
    'platform:al2023': 'amazon2023',
  };
  return byPlatform[release.PLATFORM_ID ?? ''] ?? (release.UBUNTU_CODENAME === 'focal' ? 'ubuntu2004' : 'ubuntu2204');
}
