import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { describeMissing, findProgram, inCache, type Program, requireProgram } from './programs.ts';

const CACHE = inCache('maven');
const BUILD_CLASSPATH = 'org.apache.maven.plugins:maven-dependency-plugin:2.8:build-classpath';
const RESOLVE_TIMEOUT_MS = 300_000;

export const javaProgram: Program = {
  name: 'java',
  folders: ['/usr/bin'],
  install: 'sudo apt-get install default-jre-headless',
};

const mavenProgram: Program = { name: 'mvn', folders: ['/usr/bin'], install: 'sudo apt-get install maven' };

/** A JVM that lives for a minute spends less on compiling and collecting this way. */
export const FRUGAL_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];

/** Why no Java server can run here, if none can. */
export function missingForJava(): string | undefined {
  const missing = [javaProgram, mavenProgram].filter((program) => !findProgram(program));
  return missing.map(describeMissing).join(', and ') || undefined;
}

/** The class path of a pom's dependencies. Maven runs once for each content of the pom. */
export async function classpathOf(pomPath: string): Promise<string> {
  const file = join(
    CACHE,
    `${createHash('sha256').update(readFileSync(pomPath)).digest('hex').slice(0, 16)}.classpath`,
  );
  if (existsSync(file)) {
    const classpath = readFileSync(file, 'utf8');
    if (classpath.split(delimiter).every(existsSync)) return classpath;
  }
  mkdirSync(CACHE, { recursive: true });
  const draft = `${file}.${process.pid}`;
  const args = [
    '--batch-mode',
    '--quiet',
    `--file=${pomPath}`,
    // A repository for each pom, because two runs of Maven 3.8 can corrupt one that they share.
    `-Dmaven.repo.local=${file.replace(/classpath$/, 'jars')}`,
    `-Dmdep.outputFile=${draft}`,
    BUILD_CLASSPATH,
  ];
  const env = { ...process.env, MAVEN_OPTS: [...FRUGAL_JVM, process.env.MAVEN_OPTS ?? ''].join(' ') };
  await promisify(execFile)(requireProgram(mavenProgram), args, { env, timeout: RESOLVE_TIMEOUT_MS }).catch((error) => {
    throw new Error(`Maven could not resolve ${pomPath}:\n${error.stdout}${error.stderr}`);
  });
  renameSync(draft, file);
  return readFileSync(file, 'utf8');
}
