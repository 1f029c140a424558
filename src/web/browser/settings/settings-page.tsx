import type { VNode } from 'preact';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Mailboxes } from './mailboxes.js';
import { People } from './people.js';
import { Tokens } from './tokens.js';

const SECTIONS = [
  { href: '/_settings/mailboxes', label: 'Mailboxes', View: Mailboxes },
  { href: '/_settings/people', label: 'People', View: People },
  { href: '/_settings/tokens', label: 'Tokens', View: Tokens },
] as const;

export function SettingsPage({ section }: { section?: string }): VNode {
  const { href, View } = SECTIONS.find((tab) => tab.href === `/_settings/${section}`) ?? SECTIONS[0];
  return (
    <>
      <PageHeader title="Settings" />
      <Tabs label="Settings" tabs={[...SECTIONS]} current={href} />
      <View />
    </>
  );
}
