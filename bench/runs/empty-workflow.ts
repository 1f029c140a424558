import { proxyActivities } from '@temporalio/workflow';

const { nothing } = proxyActivities<{ nothing(): Promise<void> }>({ startToCloseTimeout: '1 minute' });

export async function empty(activities: number): Promise<void> {
  for (let done = 0; done < activities; done += 1) await nothing();
}
