// How a service says that its model lacks something, and what is done instead.
import type { Ability, Call } from './provider.js';

interface Lack {
  /** None of these may match a complaint about one damaged file, which says nothing of the model. */
  refusal: RegExp;
  isUsed(call: Call): boolean;
  note: string;
}

const shows = ({ files }: Call, kind: string): boolean => [...files.values()].some((file) => file.kind === kind);

export const LACKS: Record<Ability, Lack> = {
  tools: {
    refusal:
      /not support (tools|function)|(tools?|function call\w*) .{0,60}not (supported|enabled)|tools param requires|tool choice requires|Invalid (JSON )?schema for (function|tool)|reasoning_effort/i,
    isUsed: ({ request }) => request.tools.length > 0,
    note: 'Tools are described to it in words, and its calls are read from its answer.',
  },
  format: {
    refusal: /response_format|json_schema|output_config|structured.?output|allowedPartnerModelFeatures/i,
    isUsed: ({ request }) => request.format !== undefined,
    note: 'The form of an answer is asked for in words, and checked afterwards.',
  },
  pdfs: {
    refusal: /file content|'file'|part type|content\[\]\.type|invalid message format|only supported by certain/i,
    isUsed: (call) => shows(call, 'pdf'),
    note: "It is given a PDF's text, and cannot see a scan.",
  },
  pictures: {
    refusal:
      /image_url is only supported|image (input|content)s? (is|are) not supported|not support (image|vision|multimodal)|not a multimodal|required for image input|At most 0 image/i,
    isUsed: (call) => shows(call, 'picture'),
    note: 'It cannot see pictures.',
  },
};

/** What the call used and the service's words refuse, if that is why it failed. */
export function lackIn(refusal: string, call: Call): Ability | undefined {
  const order: Ability[] = ['tools', 'format', 'pictures', 'pdfs'];
  return order.find((ability) => LACKS[ability].isUsed(call) && LACKS[ability].refusal.test(refusal));
}
