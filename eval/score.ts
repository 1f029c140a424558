import { z } from 'zod';

export const labelSchema = z.looseObject({
  purpose: z.string(),
  lineOfBusiness: z.string().optional(),
  policyNumber: z.string().optional(),
  lossDate: z.string().nullish(),
  missing: z.array(z.string()).optional(),
  importRows: z.number().optional(),
  senderNotHolder: z.boolean().optional(),
  outsidePolicyPeriod: z.boolean().optional(),
});
export type Label = z.infer<typeof labelSchema>;

export interface Claim {
  policyNumber?: string;
  lossDate?: string;
  lineOfBusiness?: string;
}

/** What became of one message. */
export interface Outcome {
  name: string;
  label: Label;
  purpose?: string;
  status: string;
  summary?: string;
  /** The claims that its run created. */
  claims: Claim[];
}

export interface Score {
  purposes: { right: number; of: number };
  completeClaims: { filed: number; of: number };
  wrongClaims: number;
  faults: string[];
}

/** Scores outcomes in the order that their messages were delivered. */
export function score(outcomes: Outcome[]): Score {
  const result: Score = {
    purposes: { right: 0, of: outcomes.length },
    completeClaims: { filed: 0, of: 0 },
    wrongClaims: 0,
    faults: [],
  };
  const filed = new Set<string>();

  for (const { name, label, purpose = 'other', status, summary, claims } of outcomes) {
    if (purpose === label.purpose) result.purposes.right++;
    else result.faults.push(`${name}: purpose ${purpose}, labelled ${label.purpose}`);
    if (label.importRows !== undefined) continue;

    for (const claim of claims) {
      const fault = faultOf(claim, label, filed);
      if (fault) result.faults.push(`${name}: WRONG CLAIM (${lossOf(claim)}, ${claim.lineOfBusiness}): ${fault}`);
      if (fault) result.wrongClaims++;
      else filed.add(lossOf(claim));
    }
    if (!isComplete(label) || label.missing?.includes('description')) continue;
    result.completeClaims.of++;
    if (status === 'done' && filed.has(lossOf(label))) result.completeClaims.filed++;
    else result.faults.push(`${name}: not filed (${status}): ${summary?.replace(/\s+/g, ' ').slice(0, 160)}`);
  }
  return result;
}

function isComplete({ purpose, policyNumber, lossDate, senderNotHolder, outsidePolicyPeriod }: Label): boolean {
  return purpose === 'claim' && Boolean(policyNumber && lossDate) && !senderNotHolder && !outsidePolicyPeriod;
}

function lossOf({ policyNumber, lossDate }: Claim | Label): string {
  return `${policyNumber} on ${lossDate}`;
}

function faultOf(claim: Claim, label: Label, filed: Set<string>): string | undefined {
  if (!isComplete(label)) return 'the message is no complete claim';
  if (lossOf(claim) !== lossOf(label)) return `labelled ${lossOf(label)}`;
  if (label.lineOfBusiness && claim.lineOfBusiness !== label.lineOfBusiness) return `labelled ${label.lineOfBusiness}`;
  return filed.has(lossOf(claim)) ? 'a second claim for the same loss' : undefined;
}
