import type { Scope } from '../../agents/agent.js';
import { MeshflowError } from '../../common/errors.js';
import type { View } from '../../mesh/mesh.js';
import type { Prompt } from '../../runs/prompts.js';
import type { Ending, Pending, RunRecord } from '../../runs/run-record.js';
import type { CallData } from '../../runs/entry-data.js';
import { entryId, type NewEntry } from '../../runs/entry-log.js';
import { offerOf } from '../../tools/call-tool.js';
import { causeIn } from '../../tools/replies.js';
import type { TurnData } from '../agent/converse.js';
import type { Setup } from '../agent/set-up.js';
import type { Powers } from '../begin.js';
import { entryOfCall } from '../calls/call-entry.js';
import { decisionsOn, questionOf, type Approval, type Topic } from '../calls/decisions.js';
import type { CallAtHand } from '../calls/make-call.js';
import { Stop, type Course, type Performed } from '../course.js';
import type { ReplyData } from '../mail/answer-mail.js';
import type { Recording } from '../recording.js';
import type { World } from './world.js';

/** Writes go to a view of the mesh. Nothing leaves it and nobody is asked: the record of the past run answers. */
export class RehearsedWorld implements World {
  readonly isReviewed = false;
  readonly view?: View;

  constructor(
    private readonly run: RunRecord,
    readonly recording: Recording,
  ) {
    this.view = run.rehearsal && { ...run.rehearsal.view, repeats: run.original?._id };
  }

  /** It has them all from the start, and hears each when the original did. */
  inbox(_: Course, key: string): RunRecord['inbox'] {
    return this.run.inbox.slice(0, this.recording.at<TurnData>(key)?.data.heard);
  }

  /** No server is asked. An agent has the tools that it had, and a step the one that it names. */
  async outsideOffers({ services }: Course, _: Scope, wanted?: string): ReturnType<World['outsideOffers']> {
    const setups = this.recording.all<Setup | Prompt | { fault: string }>(({ key }) => /(?:^|\/)setup$/.test(key));
    const prompts = await Promise.all(
      // Release 0.1.0 kept the prompt in the entry.
      setups.map(async ({ data }) => ('prompt' in data ? services.prompts.get<Prompt>(data.prompt) : data)),
    );
    const named = wanted?.includes('__') ? [{ name: wanted, description: '', inputSchema: {} }] : [];
    const all = [...named, ...prompts.flatMap((prompt) => ('tools' in prompt ? prompt.tools : []))];
    const offers = [...new Map(all.map((offer) => [offer.name, offer])).values()];
    return { offers: offers.filter(({ name }) => !services.catalogue.find(name, 'agent')), warnings: [] };
  }

  /** That on the same call at the time, or else an approval of that tool. */
  decisionOn({ tool, recorded }: CallAtHand, topic?: Topic): Approval | undefined {
    const { original } = this.run;
    if (!original) return undefined;
    // Vouching for a sender is no approval under a rule that is only now being tried.
    const approvals = original.approvals.filter((approval) => {
      const question = questionOf(approval);
      return question.topic === topic && (question.writes !== undefined || !question.sender || !approval.approved);
    });
    return recorded
      ? decisionsOn({ approvals }, entryId(original, recorded.key), topic).at(-1)
      : approvals.find((approval) => approval.approved && approval.tool === tool.name);
  }

  askPerson(_: Course, { reason }: Pending): Promise<never> {
    throw new Stop({ status: 'escalated', summary: `It would wait for a person. ${reason}` });
  }

  insteadOf(_: Course, at: CallAtHand): Promise<Performed<CallData> | undefined> {
    const { tool, call, key, terms, recorded } = at;
    if (!tool.effect.startsWith('outside')) return Promise.resolve(undefined);
    const acts = tool.effect === 'outside' || undefined;
    const known = (terms.needsAnswer ? undefined : this.recording.heldCall(key, call)) ?? recorded;
    if (known && !(known.data.held && terms.needsAnswer)) {
      const { text = '', isError } = known.shown ?? {};
      const entry = entryOfCall(at, { text, isError });
      return Promise.resolve({ ...entry, data: { ...entry.data, held: known.data.held }, acts });
    }
    // A call that today's rules have gained since is not the draft's doing.
    if (this.run.rehearsal?.isBaseline && terms.isStep && !terms.needsAnswer) {
      return Promise.resolve({ ...entryOfCall(at, { text: '' }), data: { held: offerOf(tool) }, acts });
    }
    const summary = `Not comparable: it would call ${tool.name} in a way that has no recorded answer.`;
    throw new Stop({ status: 'failed', summary });
  }

  storeReply(
    _: Course,
    key: string,
    _body: string,
    entryOf: (path: string) => NewEntry<ReplyData>,
  ): Promise<Performed<ReplyData>> {
    // Only the record knows that this one was past a cap.
    const recorded = this.recording.at(key);
    if (recorded?.refused) throw new MeshflowError('forbidden', causeIn(recorded.shown?.text));
    return Promise.resolve(entryOf(''));
  }

  keepFiles(): Promise<void> {
    return Promise.resolve();
  }

  conclude(_: Course, _powers: Powers, ending: Ending): Promise<Ending> {
    return Promise.resolve(ending);
  }
}
