import type { Letter, workAt } from './work.js';

type Work = ReturnType<typeof workAt>;

export const MOTOR_RULES = 'Insurance/Departments/Motor/Instructions';

/** Gives a sender of their own a policy, and returns their report of a loss under it. */
export async function reportOf(work: Work, number: number, lineOfBusiness = 'Motor'): Promise<Letter> {
  const policyNumber = `POL-2026-${9000 + number}`;
  const holderEmail = `holder${number}@example.org`;
  await work.put(`Insurance/Policies/${policyNumber}`, {
    name: policyNumber,
    nodeType: 'Policy',
    content: {
      policyNumber,
      holderName: `Holder ${number}`,
      holderEmail,
      lineOfBusiness,
      start: '2026-01-01',
      end: '2026-12-31',
    },
  });
  const body = `I want to make a claim. On 3 June 2026 a branch fell in the storm and did a lot of damage. My policy is ${policyNumber}.`;
  return { from: holderEmail, subject: 'Storm damage', body };
}

/** The Motor instructions as they stand, with another name for the department. */
export async function motorRulesFor(work: Work, department: string) {
  const { steps } = (await work.node(MOTOR_RULES)).content;
  const renamed = steps.map((step) => (step.set?.department ? { set: { ...step.set, department } } : step));
  return { path: MOTOR_RULES, fields: { content: { steps: renamed } } };
}
