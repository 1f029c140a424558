import { z } from 'zod';
import { requireAdmin } from '../../mesh/caller.js';
import { canReadScans } from '../../mesh/file-reading/file-parts.js';
import { checkModels, listModels, modelStateSchema } from '../../providers/check.js';
import { defineRoute } from '../route.js';

export const MODEL_ROUTES = [
  defineRoute({
    id: 'listModels',
    method: 'get',
    path: '/api/models',
    summary: "Each tier's model and its fallbacks, and the embedding model. For admin only",
    response: z.object({ items: z.array(modelStateSchema) }),
    handle({ caller }, { settings }) {
      requireAdmin(caller, 'list the models');
      return { items: listModels(settings.providers.serving, settings.providers.embedder) };
    },
  }),
  defineRoute({
    id: 'checkModels',
    method: 'post',
    path: '/api/models/check',
    summary: "Asks each model for one word, to try the key, the model's name and what it can do. For admin only",
    response: z.object({
      items: z.array(modelStateSchema),
      readsScans: z.boolean().describe('Whether the server has tesseract'),
    }),
    async handle({ caller }, { settings }) {
      requireAdmin(caller, 'check the models');
      const { serving, embedder } = settings.providers;
      return { items: await checkModels(serving, embedder), readsScans: await canReadScans() };
    },
  }),
];
