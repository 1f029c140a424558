// Prints "PASSED FAILED SKIPPED" for a report of `jest --json`, and names each skipped test on stderr.
import { readFileSync } from 'node:fs';

const report = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const skipped = report.testResults
  .flatMap((file) => file.assertionResults)
  .filter(({ status }) => status !== 'passed' && status !== 'failed');

for (const { fullName } of skipped) console.error(`SKIPPED, which CI counts as failed: ${fullName}`);
console.log(`${report.numPassedTests} ${report.numFailedTests + report.numRuntimeErrorTestSuites} ${skipped.length}`);
